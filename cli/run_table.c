#include "cli/run_table.h"

#include "cli/table.h"
#include "sim/io/json_path.h"
#include "studies/validate/support.h"

#include <stdio.h>

static void add_main_stall(Table *table, const json_t *result)
{
    static const struct {
        const char *key, *name;
    } causes[] = {
        {"stalls.translation_ns", "translation"},
        {"stalls.local_memory_ns", "local memory"},
        {"stalls.link_ns", "links"},
        {"stalls.fault_ns", "faults"},
        {"stalls.throttle_ns", "throttling"},
        {"stalls.barrier_ns", "barriers"},
    };
    double total = 0, largest = 0;
    const char *name = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(causes); i++) {
        double stall = json_number_at(result, causes[i].key);
        total += stall;
        name = stall > largest ? causes[i].name : name;
        largest = MAX(largest, stall);
    }
    if (name)
        table_add(table, "%s (%.0f%%)", name, 100 * largest / total);
    else
        table_add(table, "none");
}

static void add_row(Table *table, const json_t *result, double baseline_ns, bool has_spread)
{
    double job_ns = json_number_at(result, "job_time_ns");
    table_add(table, "%s", json_text_at(result, "policy"));
    table_add_quantity(table, job_ns * PS_PER_NS, UNIT_TIME);
    if (json_at(result, "spread")) {
        g_autofree char *least =
            quantity_describe(json_number_at(result, "spread.least_ns") * PS_PER_NS, UNIT_TIME);
        g_autofree char *most =
            quantity_describe(json_number_at(result, "spread.most_ns") * PS_PER_NS, UNIT_TIME);
        table_add(table, "%s to %s", least, most);
    } else if (has_spread) {
        table_add(table, "-");
    }
    double speedup = job_ns > 0 ? baseline_ns / job_ns : 1;
    table_add(table, "%.*fx", speedup < 0.1 ? 3 : 2, speedup);
    table_add_count(table, json_number_at(result, "faults.gpu"));
    table_add_quantity(table, json_number_at(result, "moved.bytes"), UNIT_BYTES);
    table_add_share(table,
                    json_number_at(result, "accesses.remote_peer") +
                        json_number_at(result, "accesses.remote_host"),
                    json_number_at(result, "accesses.total"));
    add_main_stall(table, result);
    table_add_count(table, json_number_at(result, "evictions.count"));
}

static void print_setting(const json_t *result)
{
    const json_t *gpus = json_object_get(result, "gpus");
    g_autoptr(GString) ctas = g_string_new(NULL);
    const json_t *busiest = json_array_get(gpus, 0);
    for (size_t i = 0; i < json_array_size(gpus); i++) {
        g_string_append_printf(ctas, "%s%.0f", i ? ", " : "",
                               json_number_at(json_array_get(gpus, i), "ctas"));
        if (json_number_at(json_array_get(gpus, i), "footprint_bytes") >
            json_number_at(busiest, "footprint_bytes"))
            busiest = json_array_get(gpus, i);
    }
    double most_bytes = json_number_at(busiest, "footprint_bytes"),
           memory_bytes = json_number_at(busiest, "memory_bytes");
    g_autofree char *memory = quantity_describe(memory_bytes, UNIT_BYTES);
    g_autoptr(Table) table = table_new("|");
    table_add(table, "Trace");
    table_add(table, "%s: %.0f kernels, %.0f accesses", json_text_at(result, "trace.name"),
              (double)json_array_size(json_object_get(result, "kernels")) +
                  json_number_or(result, "extrapolated.launches", 0),
              json_number_at(result, "accesses.total"));
    table_add(table, "Machine");
    g_autofree char *support =
        support_describe(json_text_at(result, "system"), json_text_at(result, "regime"));
    g_autofree char *touched = quantity_describe(most_bytes, UNIT_BYTES);
    table_add(table, "%s: %zu GPU%s of %s%s; the busiest uses %s (%.0f%%); %s",
              json_text_at(result, "system"), json_array_size(gpus),
              json_array_size(gpus) > 1 ? "s" : "",
              g_str_equal(json_text_at(result, "config.gpu.memories"), "auto") ? "" : "up to ",
              memory, touched, 100 * most_bytes / memory_bytes, support);
    g_autofree char *compulsory =
        quantity_describe(json_number_at(result, "moved.compulsory_bytes"), UNIT_BYTES);
    table_add(table, "Compulsory");
    table_add(table, "%s must move to make every access local", compulsory);
    table_add(table, "CTAs per GPU");
    table_add(table, "%s", ctas->str);
    table_print(table);
}

static void print_shortcuts(const json_t *result)
{
    double launches = json_number_or(result, "extrapolated.launches", 0);
    const char *policy = json_text_at(result, "policy");
    if (g_str_equal(json_text_at(result, "engine"), "fast"))
        printf("%s: replayed fast, from page summaries.\n", policy);
    if (!json_at(result, "extrapolated"))
        return;
    if (launches == 0) {
        printf("%s: nothing was extrapolated, since no loop had settled with rounds to spare.\n",
               policy);
        return;
    }
    double job_ns = json_number_at(result, "job_time_ns");
    printf("%s: %.0f launches and %.0f%% of the time are extrapolated, to within about %.1f%%.\n",
           policy, launches, 100 * json_number_at(result, "extrapolated.time_ns") / job_ns,
           100 * json_number_at(result, "extrapolated.uncertainty_ns") / job_ns);
}

void print_run_table(const json_t *results)
{
    const json_t *first = json_array_get(results, 0);
    bool has_spread = false;
    for (size_t i = 0; i < json_array_size(results); i++)
        has_spread |= json_at(json_array_get(results, i), "spread") != NULL;
    g_autofree char *headings =
        g_strconcat("policy|>time|", has_spread ? ">over seeds|" : "",
                    ">speed-up|>GPU faults|>moved|>remote|main stall|>evictions", NULL);
    g_autoptr(Table) table = table_new(headings);
    for (size_t i = 0; i < json_array_size(results); i++)
        add_row(table, json_array_get(results, i), json_number_at(first, "job_time_ns"),
                has_spread);
    print_setting(first);
    putchar('\n');
    table_print(table);
    puts("\nTime leaves out the CPU's accesses before the first kernel and after the last; "
         "speed-up is against\n"
         "the first row. Moved: bytes copied between memories. Remote: accesses that crossed a "
         "link instead.");
    for (size_t i = 0; i < json_array_size(results); i++)
        print_shortcuts(json_array_get(results, i));
}

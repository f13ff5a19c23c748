#include "cli/options.h"
#include "cli/table.h"
#include "sim/io/json_path.h"
#include "traces/survey.h"

#include <stdio.h>

enum { MOST_ROWS = 20 };

static void print_totals(json_t *survey)
{
    static const struct {
        const char *key, *label;
        Unit unit;
    } totals[] = {
        {"kernels", "Kernels", UNIT_COUNT},
        {"ctas", "CTAs", UNIT_COUNT},
        {"accesses", "Accesses", UNIT_COUNT},
        {"sector_bytes", "Bytes accessed", UNIT_BYTES},
        {"allocated_bytes", "Bytes allocated", UNIT_BYTES},
        {"blocks_2m", "2 MiB blocks touched", UNIT_COUNT},
        {"pages_4k", "4 KiB pages touched", UNIT_COUNT},
        {"shared_pages_4k", "  by several CTAs of a launch", UNIT_COUNT},
    };
    g_autoptr(Table) table = table_new("|");
    table_add(table, "Trace");
    table_add(table, "%s (%s)", json_text_at(survey, "name"), json_text_at(survey, "format"));
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(survey, "meta"), key, value) {
        table_add(table, "  %s", key);
        table_add(table, "%s", json_string_value(value));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(totals); i++) {
        table_add(table, "%s", totals[i].label);
        if (totals[i].unit == UNIT_COUNT)
            table_add_count(table, json_number_at(survey, totals[i].key));
        else
            table_add_quantity(table, json_number_at(survey, totals[i].key), totals[i].unit);
    }
    table_add(table, "Footprint");
    table_add_quantity(table, json_number_at(survey, "pages_4k") * 4 * KIB, UNIT_BYTES);
    table_print(table);
}

static void add_allocation(Table *table, const json_t *allocation, size_t index G_GNUC_UNUSED)
{
    table_add(table, "%.40s", json_text_at(allocation, "name"));
    table_add(table, "%s", json_text_at(allocation, "kind"));
    table_add_quantity(table, json_number_at(allocation, "bytes"), UNIT_BYTES);
    table_add_count(table, json_number_at(allocation, "accesses"));
    table_add_share(table, json_number_at(allocation, "read_share"), 1);
    table_add_share(table, json_number_at(allocation, "write_share"), 1);
    table_add_share(table, json_number_at(allocation, "atomic_share"), 1);
    table_add_count(table, json_number_at(allocation, "pages_4k"));
    table_add_share(table, json_number_at(allocation, "shared_pages_4k"),
                    json_number_at(allocation, "pages_4k"));
}

static void add_launch(Table *table, const json_t *launch, size_t index)
{
    table_add(table, "%zu", index);
    table_add(table, "%.50s", json_text_at(launch, "name"));
    table_add_count(table, json_number_at(launch, "ctas"));
    table_add_count(table, json_number_at(launch, "accesses"));
    if (json_number_or(launch, "native_ns", 0) > 0)
        table_add_quantity(table, json_number_or(launch, "native_ns", 0) * PS_PER_NS, UNIT_TIME);
    else
        table_add(table, "-");
}

static void print_list(const json_t *list, const char *headings,
                       void (*add_row)(Table *, const json_t *, size_t))
{
    g_autoptr(Table) table = table_new(headings);
    for (size_t i = 0; i < MIN(json_array_size(list), MOST_ROWS); i++)
        add_row(table, json_array_get(list, i), i);
    putchar('\n');
    table_print(table);
    if (json_array_size(list) > MOST_ROWS)
        printf("... and %zu more, which --json lists\n", json_array_size(list) - MOST_ROWS);
}

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    if (!options_parse(&options, &trace_info_command, WITH_JSON | WITH_TRACE, NULL, 1, argc, argv,
                       error))
        return SIM_ERROR_INPUT;
    g_autoptr(Trace) trace = options_open_trace(&options, options.operands[0], error);
    g_autoptr(json_t) survey = trace ? trace_survey(trace, error) : NULL;
    if (!survey)
        return SIM_ERROR_INPUT;
    if (options_want_text(&options)) {
        print_totals(survey);
        print_list(json_object_get(survey, "allocations"),
                   "allocation|kind|>size|>accesses|>reads|>writes|>atomics|>pages|>shared",
                   add_allocation);
        print_list(json_object_get(survey, "launches"),
                   ">launch|kernel|>CTAs|>accesses|>native time", add_launch);
    }
    print_warnings(json_object_get(survey, "warnings"));
    options_write_json(&options, survey, error);
    return STATUS_DONE;
}

const Command trace_info_command = {"trace info", "TRACE",
                                    "Count what a trace holds, and flag what is implausible", run};

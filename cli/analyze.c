#include "cli/subject.h"
#include "cli/table.h"
#include "models/analytic/cost/cost_model.h"
#include "models/analytic/profile/fault_log.h"
#include "models/analytic/profile/pattern_json.h"
#include "models/setup/run_config.h"
#include "sim/io/json_path.h"
#include "studies/search/replayed_ranking.h"

#include <stdlib.h>

enum { MOST_ROWS = 24, MOST_CURVE_ROWS = 8 };

#define PATTERN_HEADINGS                                                                           \
    "class|>writes|>density|>span|>linearity|>repetition|>90% reused in|>fetched|sharing"

static void add_pattern(Table *table, const json_t *pattern)
{
    table_add(table, "%s", json_text_at(pattern, "class"));
    table_add_share(table, json_number_at(pattern, "write_share"), 1);
    table_add_share(table, json_number_at(pattern, "spatial.density"), 1);
    table_add_quantity(table, json_number_at(pattern, "spatial.span_bytes"), UNIT_BYTES);
    table_add(table, "%.2f", json_number_at(pattern, "spatial.linearity"));
    table_add_share(table, json_number_at(pattern, "temporal.repetition"), 1);
    double distance = json_number_at(pattern, "temporal.reuse.4KiB.p90_distance_bytes");
    if (distance > 0)
        table_add_quantity(table, distance, UNIT_BYTES);
    else
        table_add(table, "-");
    table_add_quantity(table, json_number_at(pattern, "temporal.reuse.2MiB.fetched_bytes"),
                       UNIT_BYTES);
    table_add(table, "%s", json_text_at(pattern, "sharing.class"));
}

static int compare_by_visits(const void *a, const void *b)
{
    double left = json_number_at(*(json_t *const *)a, "visits");
    double right = json_number_at(*(json_t *const *)b, "visits");
    return (left < right) - (left > right);
}

static void print_allocations(const json_t *allocations, bool by_kernel)
{
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(allocations); i++)
        if (json_number_at(json_array_get(allocations, i), "visits") > 0)
            g_ptr_array_add(used, json_array_get(allocations, i));
    guint shown = by_kernel ? used->len : MIN(used->len, MOST_ROWS);
    if (shown < used->len)
        g_ptr_array_sort(used, compare_by_visits);
    g_autoptr(Table) table = table_new("allocation|>size|" PATTERN_HEADINGS "|treatment");
    for (guint i = 0; i < shown; i++) {
        const json_t *allocation = used->pdata[i], *kernels = json_at(allocation, "kernels");
        table_add(table, "%.40s", json_text_at(allocation, "name"));
        table_add_quantity(table, json_number_at(allocation, "bytes"), UNIT_BYTES);
        add_pattern(table, allocation);
        table_add(table, "%s", json_text_or(allocation, "treatment", "-"));
        for (size_t k = 0; by_kernel && k < json_array_size(kernels); k++) {
            const json_t *kernel = json_array_get(kernels, k);
            table_add(table, "  %.38s", json_text_at(kernel, "name"));
            table_add(table, "x%.0f", json_number_at(kernel, "launches"));
            add_pattern(table, kernel);
            table_add(table, "%s", "");
        }
    }
    table_print(table);
    if (shown < used->len)
        printf("... and %u less visited, which --by-kernel and --json list\n", used->len - shown);
}

/* In eighths of the largest footprint, where oversubscription lies. */
static void print_curve(const AccessProfile *profile)
{
    uint64_t footprint = 0, last_blocks = 0;
    for (unsigned gpu = 0; gpu < profile->gpus; gpu++)
        footprint = MAX(footprint, profile->peak_bytes[gpu][GRANULE_BLOCK]);
    g_autoptr(Table) table = table_new(">memory per GPU|>4 KiB misses|>fetched|>64 KiB misses|"
                                       ">fetched|>2 MiB misses|>fetched");
    for (uint64_t row = 1; row <= MOST_CURVE_ROWS; row++) {
        uint64_t blocks = divide_up(footprint * row / MOST_CURVE_ROWS, UMSIM_BLOCK_BYTES);
        if (blocks == last_blocks)
            continue;
        last_blocks = blocks;
        table_add_quantity(table, (double)(blocks * UMSIM_BLOCK_BYTES), UNIT_BYTES);
        for (Granule granule = 0; granule < GRANULES; granule++) {
            double misses = access_profile_misses(profile, granule, blocks * UMSIM_BLOCK_BYTES);
            table_add(table, "%.3g%%", 100 * misses / (double)profile->counts.visits);
            table_add_quantity(table, misses * (1 << granule_shift(granule)), UNIT_BYTES);
        }
    }
    table_print(table);
}

static void print_ranking(const json_t *ranking)
{
    bool was_replayed = json_at(ranking, "0.replayed_time_ns");
    g_autoptr(Table) table = table_new(
        was_replayed ? "policy|>predicted job time|>against the best|>replayed|engine|>in detail"
                     : "policy|>predicted job time|>against the best");
    double best_ns = MAX(1, json_number_at(json_array_get(ranking, 0), "predicted_time_ns"));
    for (size_t i = 0; i < json_array_size(ranking); i++) {
        const json_t *entry = json_array_get(ranking, i);
        double time_ns = json_number_at(entry, "predicted_time_ns");
        table_add(table, "%s", json_text_at(entry, "policy"));
        table_add_quantity(table, time_ns * PS_PER_NS, UNIT_TIME);
        table_add(table, "%.2fx", time_ns / best_ns);
        if (!was_replayed)
            continue;
        table_add_quantity(table, json_number_at(entry, "replayed_time_ns") * PS_PER_NS, UNIT_TIME);
        table_add(table, "%s", json_text_at(entry, "engine"));
        if (json_at(entry, "detailed_time_ns"))
            table_add_quantity(table, json_number_at(entry, "detailed_time_ns") * PS_PER_NS,
                               UNIT_TIME);
        else
            table_add(table, "-");
    }
    table_print(table);
    puts("The cost model ranks only these policies; 'umsim run --policy A,B' replays any.");
}

static void print_analysis(const AccessProfile *profile, const json_t *analysis, bool by_kernel)
{
    g_autofree char *memory = quantity_describe((double)profile->gpu_memory_bytes, UNIT_BYTES);
    bool has_accesses = profile->source == FROM_ACCESSES;
    printf("%s: %" PRIu64 " %s in %" PRIu64 " %s, on %u GPU%s of %s\n",
           json_text_at(analysis, "trace.name"), profile->counts.accesses,
           has_accesses ? "accesses" : "faults", has_accesses ? profile->launches : profile->rounds,
           has_accesses ? "launches" : "batches", profile->gpus, profile->gpus > 1 ? "s" : "",
           memory);
    if (!profile->counts.visits)
        return;
    putchar('\n');
    print_allocations(json_at(analysis, "allocations"), by_kernel);
    putchar('\n');
    print_curve(profile);
    putchar('\n');
    if (has_accesses)
        print_ranking(json_at(analysis, "ranking"));
    else
        puts("Faults do not show what remote access would cost, so no policies are ranked.");
}

static AccessProfile *profile_log(const Options *options, const Setup *setup, GError **error)
{
    g_autoptr(Config) config =
        setup_configure(setup, options->system, options->policy, options->overrides, error);
    if (!config)
        return NULL;
    RunConfig run;
    MachineConfig hardware;
    config_read(config, "run", &run);
    if (options->kernels || options->repeat || run.oversubscription != SETTING_AUTO ||
        (run.gpus != SETTING_AUTO && run.gpus != 1)) {
        sim_error_set(error, SIM_ERROR_INPUT,
                      "a fault log is of one GPU and names no launches, so --gpus, --kernels, "
                      "--repeat and --oversub do not apply; --set gpu.memory=SIZE does");
        return NULL;
    }
    if (!machine_config_read(config, &hardware, error))
        return NULL;
    return analyze_fault_log(options->operands[0], hardware.gpu.memory_bytes, error);
}

static void warn_of_seeds(const Config *config)
{
    if (config_is_chosen(config, "run.seeds"))
        fputs("warning: --seeds has no effect: an analysis takes one order of the accesses\n",
              stderr);
}

static int run(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    gboolean from_faults = FALSE, from_log = FALSE, by_kernel = FALSE;
    const GOptionEntry own[] = {
        {"by-kernel", 0, 0, G_OPTION_ARG_NONE, &by_kernel,
         "List every allocation, and under it each kernel that uses it", NULL},
        {"faults", 0, 0, G_OPTION_ARG_NONE, &from_faults,
         "Replay under --policy, and use only the faults that the driver sees", NULL},
        {"fault-log", 0, 0, G_OPTION_ARG_NONE, &from_log,
         "TRACE is a driver's fault log; needed only for a pipe", NULL},
        {0},
    };
    if (!options_parse(&options, &analyze_command, WITH_JSON | WITH_TRACE | WITH_SIMULATION, own, 1,
                       argc, argv, error))
        return SIM_ERROR_INPUT;
    g_autoptr(Setup) setup = options_make_setup(&options, error);
    g_auto(Subject) subject = {0};
    from_log |= is_fault_log(options.operands[0]);
    if (!setup || (!from_log && !subject_place(&subject, &options, setup, options.system, error)))
        return SIM_ERROR_INPUT;
    bool replays_ranking =
        !from_log && !from_faults && config_assignment_order(subject.config, "run.fidelity");
    if (!from_log && !replays_ranking)
        warn_of_seeds(subject.config);
    g_autoptr(AccessProfile) profile =
        from_log      ? profile_log(&options, setup, error)
        : from_faults ? analyze_replay_faults(subject.replay, error)
                      : analyze_accesses(subject.trace, &subject.target, error);
    if (!profile)
        return SIM_ERROR_INPUT;
    g_autoptr(json_t) analysis = access_profile_json(profile);
    json_object_set_new(analysis, "ranking", json_array());
    RankedSubject ranked = {subject.trace, setup, options.system, options.overrides};
    if (profile->source == FROM_ACCESSES &&
        (!cost_model_add(analysis, subject.trace, &subject.target, profile, error) ||
         (replays_ranking && !ranking_add_replays(&ranked, json_at(analysis, "ranking"), error))))
        return SIM_ERROR_INPUT;
    g_autofree char *name = g_utf8_make_valid(options.operands[0], -1);
    json_object_set_new(analysis, "trace", json_pack("{s:s}", "name", name));
    g_autofree char *system = g_utf8_make_valid(options.system, -1);
    json_object_set_new(analysis, "system", json_string(system));
    if (options_want_text(&options))
        print_analysis(profile, analysis, by_kernel);
    options_write_json(&options, analysis, error);
    return STATUS_DONE;
}

const Command analyze_command = {
    "analyze", "TRACE",
    "Describe how each allocation is accessed, and rank policies by a cost model", run};

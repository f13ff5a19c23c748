/* The search first tries a few rules for the whole program, then each group of allocations on its
 * own, then the module's parameters. Last, it takes each suggestion away to see what it is worth.
 */
#include "studies/advise/advise.h"

#include "models/analytic/profile/analysis.h"
#include "models/setup/presets.h"
#include "sim/io/json_path.h"
#include "studies/advise/confirmation.h"
#include "studies/advise/treatment.h"

#include <string.h>

/* Smaller gains are within the model's error, and not worth a change to the program. */
#define LEAST_GAIN 0.02

/* The busiest allocations are each a group. The others form two, by whether GPUs write them. */
enum { ADVICE_SCHEMA = 1, GROUPS_OF_ONE = 6, GROUPS = GROUPS_OF_ONE + 2 };

static const struct {
    const char *name;
    uint64_t value;
    const char *only_with_key, *only_with_value, *reason;
} module_settings[] = {
    {"uvm_perf_prefetch_threshold", 1, "policy.prefetch", "nvidia-tree",
     "One fault then brings its whole 2 MiB block, so far fewer batches are needed."},
    {"uvm_perf_prefetch_enable", 0, "policy.prefetch", "nvidia-tree",
     "Much of what the prefetcher brings goes unused, or is taken from whoever needs it."},
    {"uvm_perf_fault_batch_count", 1024, "driver.batch_size", "256",
     "Larger batches spread the cost of a replay over more faults."},
    {"uvm_perf_fault_batch_count", 64, "driver.batch_size", "256",
     "Smaller batches spend less on duplicate faults, and let warps go on sooner."},
    {"uvm_perf_thrashing_enable", 0, "policy.thrashing", "nvidia-thrashing",
     "Throttling holds processors back for longer than the migrations would take."},
    {"uvm_perf_thrashing_pin_threshold", 1, "policy.thrashing", "nvidia-thrashing",
     "Pages that processors fight over are pinned and mapped sooner."},
    {"uvm_perf_access_counter_migration_enable", 1, "access_counters.available", "on",
     "Evicted pages stay mapped, and come back only if they are used heavily."},
    {"uvm_perf_access_counter_migration_enable", 0, "access_counters.enabled", "on",
     "Moving the pages that the counters name costs more than reading them remotely."},
};

enum { MODULE_SETTINGS = G_N_ELEMENTS(module_settings) };

typedef struct {
    Treatment treatments[GROUPS];
    bool modules[MODULE_SETTINGS];
} Plan;

/* The times are 0 if the replay passed its limit. */
typedef struct {
    uint64_t job_ns, whole_ns, limit_ns, faults;
} Timing;

typedef struct {
    const Usage *usage;
    unsigned group;
} Member;

typedef struct {
    double bytes, traffic;
    bool is_written, is_shared, is_reused;
} Group;

typedef struct {
    const TrialBench *bench;
    const AnalyticTarget *target;
    GArray *members; /* with the most traffic for each byte first */
    Group groups[GROUPS];
    bool fits;
    GHashTable *timings; /* by the text of the hints */
    unsigned replays;
    Plan best;
    Timing baseline, best_timing;
} Search;

static int compare_by_traffic(const void *a, const void *b)
{
    double left = ((const Member *)a)->usage->total_traffic,
           right = ((const Member *)b)->usage->total_traffic;
    return (left < right) - (left > right);
}

static int compare_by_density(const void *a, const void *b)
{
    const Usage *first = ((const Member *)a)->usage, *second = ((const Member *)b)->usage;
    double left = first->total_traffic / (double)first->item->range.bytes;
    double right = second->total_traffic / (double)second->item->range.bytes;
    return (left < right) - (left > right);
}

static void form_groups(Search *search, const GPtrArray *usages)
{
    for (guint i = 0; i < usages->len; i++)
        g_array_append_vals(search->members, &(Member){usages->pdata[i], 0}, 1);
    g_array_sort(search->members, compare_by_traffic);
    for (guint i = 0; i < usages->len; i++) {
        Member *member = &g_array_index(search->members, Member, i);
        const Usage *usage = member->usage;
        member->group = i < GROUPS_OF_ONE ? i : GROUPS_OF_ONE + (unsigned)usage->is_written;
        Group *group = &search->groups[member->group];
        group->bytes += (double)usage->item->range.bytes;
        group->traffic += usage->total_traffic;
        group->is_written |= usage->is_written;
        group->is_shared |= usage->is_shared;
        group->is_reused |= g_array_index(usage->uses, Use, usage->uses->len - 1).launch >
                            g_array_index(usage->uses, Use, 0).launch;
    }
    g_array_sort(search->members, compare_by_density);
}

/* Memory that is filled to the last block thrashes as soon as anything else needs some. */
static uint64_t blocks_to_fill(const AnalyticTarget *target)
{
    enum { HEADROOM_DIVISOR = 32, LEAST_BLOCKS_WITH_HEADROOM = 8 };
    uint64_t blocks = UINT64_MAX;
    for (unsigned gpu = 0; gpu < target->gpus; gpu++)
        blocks = MIN(blocks, target->hardware->gpu.memory_bytes_of[gpu] / UMSIM_BLOCK_BYTES);
    return blocks < LEAST_BLOCKS_WITH_HEADROOM ? blocks
                                               : blocks - divide_up(blocks, HEADROOM_DIVISOR);
}

/* Of one group, or with GROUPS, of the whole plan. */
static Hints *hints_of_plan(const Search *search, const Plan *plan, unsigned only)
{
    Hints *hints = hints_new("the advice");
    g_autoptr(Hints) others = hints_new("");
    uint64_t blocks = blocks_to_fill(search->target);
    g_auto(Room) room = room_new(search->target->gpus, search->fits ? UINT64_MAX : blocks);
    for (size_t i = 0; only == GROUPS && i < MODULE_SETTINGS; i++)
        if (plan->modules[i])
            hints_add(hints, (Hint){.kind = HINT_MODULE,
                                    .name = module_settings[i].name,
                                    .value = module_settings[i].value});
    for (guint i = 0; i < search->members->len; i++) {
        const Member *member = &g_array_index(search->members, Member, i);
        treatment_add_hints(only == GROUPS || only == member->group ? hints : others, member->usage,
                            plan->treatments[member->group], &room);
    }
    return hints;
}

static Timing timing_of_trial(const Trial *trial)
{
    if (!trial->result)
        return (Timing){.limit_ns = trial->limit_ns};
    return (Timing){(uint64_t)json_number_at(trial->result, "job_time_ns"),
                    (uint64_t)json_number_at(trial->result, "time_ns"), trial->limit_ns,
                    (uint64_t)json_number_at(trial->result, "faults.gpu")};
}

/* Plans that come to hints already tried are not replayed again. */
static void time_plans(Search *search, const Plan *plans, size_t count, uint64_t limit_ns,
                       Timing *timings)
{
    g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
    g_autoptr(GPtrArray) entries = g_ptr_array_new(), awaited = g_ptr_array_new();
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Hints) hints = hints_of_plan(search, &plans[i], GROUPS);
        g_autofree char *text = hints_text(hints);
        Timing *known = g_hash_table_lookup(search->timings, text);
        if (!known)
            g_hash_table_insert(search->timings, g_steal_pointer(&text), known = g_new0(Timing, 1));
        g_ptr_array_add(entries, known);
        if (known->whole_ns || known->limit_ns >= limit_ns)
            continue;
        known->limit_ns = limit_ns;
        g_ptr_array_add(awaited, known);
        g_ptr_array_add(trials, trial_new(search->bench, hints, limit_ns));
    }
    trials_run(search->bench, trials);
    search->replays += trials->len;
    for (guint i = 0; i < trials->len; i++)
        *(Timing *)awaited->pdata[i] = timing_of_trial(trials->pdata[i]);
    for (size_t i = 0; i < count; i++)
        timings[i] = *(Timing *)entries->pdata[i];
}

/* Job time leaves out the host's first and last phases, so work must not merely be moved there. */
static bool is_faster(const Search *search, const Timing *timing, double job_ns)
{
    return timing->whole_ns && (double)timing->job_ns < job_ns &&
           timing->whole_ns <= search->baseline.whole_ns;
}

static void try_plans(Search *search, const Plan *plans, size_t count)
{
    g_autofree Timing *timings = g_new(Timing, count);
    const Timing *best = &search->best_timing, *baseline = &search->baseline;
    uint64_t outer_ns = MAX(best->whole_ns - best->job_ns, baseline->whole_ns - baseline->job_ns);
    time_plans(search, plans, count,
               MIN(baseline->whole_ns, best->job_ns + outer_ns + outer_ns / 4), timings);
    double to_beat_ns = (double)best->job_ns * (1 - LEAST_GAIN);
    for (size_t i = 0; i < count; i++)
        if (is_faster(search, &timings[i], to_beat_ns)) {
            search->best = plans[i];
            search->best_timing = timings[i];
            to_beat_ns = (double)timings[i].job_ns;
        }
}

static bool may_help(const Search *search, const Group *group, Treatment treatment)
{
    if (treatment == TREAT_REPLICATE)
        return !group->is_written && (group->is_shared || !search->fits);
    if (treatment == TREAT_PREFETCH_EACH)
        return group->is_reused && (group->is_shared || !search->fits);
    return true;
}

/* Those that cannot thrash come first, and so set a short limit for the rest. */
static void try_rules(Search *search)
{
    enum {
        ON_HOST,
        PLACED,
        PLACED_IF_REUSED,
        COPIED_OR_PLACED,
        PREFETCHED,
        PREFETCHED_EACH,
        RULES
    };
    Plan plans[RULES] = {0};
    for (unsigned i = 0; i < GROUPS; i++) {
        const Group *group = &search->groups[i];
        plans[ON_HOST].treatments[i] = TREAT_KEEP_ON_HOST;
        plans[PLACED].treatments[i] = TREAT_PLACE;
        plans[PLACED_IF_REUSED].treatments[i] =
            group->traffic > 2 * group->bytes ? TREAT_PLACE : TREAT_KEEP_ON_HOST;
        plans[COPIED_OR_PLACED].treatments[i] =
            group->is_shared && !group->is_written ? TREAT_REPLICATE : TREAT_PLACE;
        plans[PREFETCHED].treatments[i] = TREAT_PREFETCH;
        plans[PREFETCHED_EACH].treatments[i] =
            may_help(search, group, TREAT_PREFETCH_EACH) ? TREAT_PREFETCH_EACH : TREAT_PREFETCH;
    }
    try_plans(search, plans, COPIED_OR_PLACED);
    try_plans(search, plans + COPIED_OR_PLACED, RULES - COPIED_OR_PLACED);
}

static void try_group(Search *search, unsigned group)
{
    Plan plans[TREATMENTS];
    size_t count = 0;
    for (Treatment treatment = TREAT_PREFETCH; treatment < TREATMENTS; treatment++) {
        plans[count] = search->best;
        plans[count].treatments[group] = treatment;
        count += may_help(search, &search->groups[group], treatment);
    }
    try_plans(search, plans, count);
}

/* One more is added for as long as that helps. With no faults left, the driver has nothing to tune.
 */
static void try_modules(Search *search)
{
    for (uint64_t before_ns = 0; before_ns != search->best_timing.job_ns;) {
        before_ns = search->best_timing.job_ns;
        Plan plans[MODULE_SETTINGS];
        size_t count = 0;
        for (size_t i = 0; i < MODULE_SETTINGS; i++) {
            bool applies =
                !g_strcmp0(config_text(search->bench->config, module_settings[i].only_with_key),
                           module_settings[i].only_with_value) &&
                (search->best_timing.faults || strstr(module_settings[i].name, "counter"));
            for (size_t k = 0; k < MODULE_SETTINGS; k++)
                applies &= !search->best.modules[k] ||
                           strcmp(module_settings[k].name, module_settings[i].name) != 0;
            plans[count] = search->best;
            plans[count].modules[i] = true;
            count += applies;
        }
        try_plans(search, plans, count);
    }
}

/* Suggestions are numbered: the groups, then the module settings. False if the plan lacks it. */
static bool remove_suggestion(Plan *plan, unsigned number)
{
    bool has_it =
        number < GROUPS ? plan->treatments[number] != TREAT_NOT : plan->modules[number - GROUPS];
    if (number < GROUPS)
        plan->treatments[number] = TREAT_NOT;
    else
        plan->modules[number - GROUPS] = false;
    return has_it;
}

/* Drops what is not worth having, and gives the timing without each suggestion that stays. */
static void prune(Search *search, Timing without[GROUPS + MODULE_SETTINGS])
{
    double good_ns = (double)search->best_timing.job_ns * (1 + LEAST_GAIN / 2);
    for (bool has_dropped = true; has_dropped;) {
        has_dropped = false;
        for (unsigned i = GROUPS + MODULE_SETTINGS; i-- > 0;) {
            Plan plan = search->best;
            if (!remove_suggestion(&plan, i))
                continue;
            time_plans(search, &plan, 1, search->baseline.whole_ns, &without[i]);
            if (!is_faster(search, &without[i], good_ns))
                continue;
            has_dropped |= without[i].job_ns != search->best_timing.job_ns;
            search->best = plan;
            search->best_timing = without[i];
            good_ns = MIN(good_ns, (double)without[i].job_ns * (1 + LEAST_GAIN / 2));
        }
    }
}

static char *reason_of(const Group *group, Treatment treatment, const char *class_name)
{
    static const char *const effects[TREATMENTS] = {
        [TREAT_PREFETCH] = "Bulk copies replace fault batches.",
        [TREAT_PREFETCH_EACH] =
            "It cannot stay where each launch needs it, and bulk copies cost less than faults.",
        [TREAT_REPLICATE] = "No kernel writes it, so each reader keeps a copy, which is dropped "
                            "without a write-back.",
        [TREAT_PLACE] = "What fits moves once to its main user and stays; mappings serve the rest, "
                        "so nothing thrashes.",
        [TREAT_KEEP_ON_HOST] = "Moving it would cost more than accessing it over the link."};
    return g_strdup_printf("Its pattern is %s%s, with %.1f bytes of traffic for each byte. %s",
                           class_name, group->is_shared ? " and shared" : "",
                           group->traffic / group->bytes, effects[treatment]);
}

static json_t *group_json(const Search *search, const AccessProfile *profile, unsigned group)
{
    json_t *allocations = json_array();
    const char *class_name = NULL;
    for (guint i = 0; i < search->members->len; i++) {
        const Member *member = &g_array_index(search->members, Member, i);
        if (member->group != group)
            continue;
        const AllocationPattern *pattern = profile->allocations->pdata[member->usage->index];
        PatternMetrics metrics = pattern_metrics(&pattern->counts, profile->source);
        const char *own = pattern_class_name(&metrics);
        class_name = !class_name || class_name == own ? own : "mixed";
        json_array_append_new(allocations,
                              json_pack("{s:s, s:I, s:I, s:s}", "name", pattern->name, "order",
                                        (json_int_t)member->usage->order, "bytes",
                                        (json_int_t)pattern->range.bytes, "class", own));
    }
    Treatment treatment = search->best.treatments[group];
    g_autoptr(Hints) hints = hints_of_plan(search, &search->best, group);
    g_autofree char *reason = reason_of(&search->groups[group], treatment, class_name),
                    *cuda = hints_cuda(hints, false);
    return json_pack("{s:s, s:o, s:s, s:s}", "action", treatment_names[treatment], "allocations",
                     allocations, "reason", reason, "cuda", cuda);
}

static json_t *suggestions_json(const Search *search, const AccessProfile *profile,
                                const Timing *without)
{
    json_t *suggestions = json_array();
    for (unsigned i = 0; i < GROUPS + MODULE_SETTINGS; i++) {
        Plan plan = search->best;
        if (!remove_suggestion(&plan, i))
            continue;
        json_t *suggestion = i < GROUPS
                                 ? group_json(search, profile, i)
                                 : json_pack("{s:s, s:s, s:I, s:s}", "action", "module-parameter",
                                             "parameter", module_settings[i - GROUPS].name, "value",
                                             (json_int_t)module_settings[i - GROUPS].value,
                                             "reason", module_settings[i - GROUPS].reason);
        json_object_set_new(suggestion, "time_without_ns",
                            without[i].whole_ns ? json_integer((json_int_t)without[i].job_ns)
                                                : json_null());
        json_array_append_new(suggestions, suggestion);
    }
    return suggestions;
}

static json_t *kind_json(const char *kind, const Timing *timing)
{
    return json_pack("{s:s, s:I, s:I}", "kind", kind, "job_time_ns", (json_int_t)timing->job_ns,
                     "time_ns", (json_int_t)timing->whole_ns);
}

static json_t *advice_json(const Search *search, const Hints *hints, json_t *suggestions)
{
    const ReplayOptions *options = &search->bench->options;
    g_autoptr(json_t) others = compare_memory_kinds(search->bench);
    json_t *kinds = json_pack("[o, o]", kind_json("managed", &search->baseline),
                              kind_json("hinted", &search->best_timing));
    json_array_extend(kinds, others);
    g_autofree char *cuda = hints_cuda(hints, true), *modprobe = hints_modprobe(hints);
    g_autofree char *system = g_utf8_make_valid(options->system, -1);
    g_autofree char *cases = g_strdup_printf("validation/%s.csv", system);
    g_autoptr(LineReader) measurements = builtin_file_open(cases);
    return json_pack("{s:i, s:s, s:{s:s}, s:s, s:b, s:i, s:I, s:I, s:o, s:s, s:s?, s:o, s:i}",
                     "schema", ADVICE_SCHEMA, "version", UMSIM_VERSION, "trace", "name",
                     search->bench->trace->name, "system", system, "validated",
                     measurements != NULL, "gpus", search->target->gpus, "baseline_time_ns",
                     (json_int_t)search->baseline.job_ns, "advised_time_ns",
                     (json_int_t)search->best_timing.job_ns, "hints", suggestions, "cuda", cuda,
                     "modprobe", modprobe, "memory_kinds", kinds, "replays",
                     (int)(search->replays + json_array_size(others)));
}

static bool time_baseline(Search *search, GError **error)
{
    g_autoptr(Trial) trial = trial_new(search->bench, NULL, 0);
    g_autoptr(GPtrArray) trials = g_ptr_array_new();
    g_ptr_array_add(trials, trial);
    trials_run(search->bench, trials);
    if (!trial->result) {
        g_propagate_error(error, g_steal_pointer(&trial->error));
        return false;
    }
    search->replays++;
    search->best_timing = search->baseline = timing_of_trial(trial);
    g_autoptr(Hints) none = hints_new("");
    g_hash_table_insert(search->timings, hints_text(none),
                        g_memdup2(&search->baseline, sizeof(Timing)));
    return true;
}

json_t *advise(const TrialBench *bench, const AnalyticTarget *target, Hints **chosen,
               GError **error)
{
    g_autoptr(GPtrArray) usages = usage_survey(bench->trace, target, error);
    g_autoptr(AccessProfile) profile =
        usages ? analyze_accesses(bench->trace, target, error) : NULL;
    g_autoptr(GArray) members = g_array_new(FALSE, FALSE, sizeof(Member));
    g_autoptr(GHashTable) timings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Search search = {
        .bench = bench, .target = target, .members = members, .timings = timings, .fits = true};
    if (!profile || !time_baseline(&search, error))
        return NULL;
    for (unsigned gpu = 0; gpu < target->gpus; gpu++)
        search.fits &= profile->peak_bytes[gpu][GRANULE_BLOCK] <= profile->gpu_memory_bytes;
    form_groups(&search, usages);
    try_rules(&search);
    for (unsigned group = 0; group < GROUPS; group++)
        try_group(&search, group);
    try_modules(&search);
    Timing without[GROUPS + MODULE_SETTINGS] = {0};
    prune(&search, without);
    *chosen = hints_of_plan(&search, &search.best, GROUPS);
    json_t *confirmation =
        (*chosen)->lines->len ? confirm_on_other_seeds(bench, *chosen, LEAST_GAIN) : NULL;
    if (json_is_false(json_at(confirmation, "holds"))) {
        search.best = (Plan){0};
        search.best_timing = search.baseline;
        hints_free(*chosen);
        *chosen = hints_of_plan(&search, &search.best, GROUPS);
    }
    json_t *advice = advice_json(&search, *chosen, suggestions_json(&search, profile, without));
    json_object_set_new(advice, "fidelity", json_string(fidelity_names[bench->fidelity.search]));
    json_object_set_new(advice, "confirmation", confirmation);
    return advice;
}

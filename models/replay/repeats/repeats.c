#include "models/replay/repeats/repeats.h"

#include "models/replay/repeats/extrapolation.h"
#include "models/result/lists.h"

/* A shorter loop would have ended before a gap and its probe. */
enum { FEWEST_ROUNDS_TO_SKIP = 7 };

/* While the GPUs have this many rounds queued, holding the host back does not leave them idle. */
enum { ROUNDS_IN_FLIGHT = 2 };

struct Repeats {
    Simulation *simulation;
    GArray *loops; /* Loop */
    LoopRecord *records;
    bool skips;
    guint current; /* the loop that the host thread is in, or comes to next */

    /* These are null or 0 unless the current loop is being skipped through. */
    Skipper *skipper;
    bool is_serial;
    uint64_t queued_rounds, ended_rounds, awaited_rounds;
    uint32_t unfinished_tasks[ROUNDS_IN_FLIGHT]; /* by round, modulo */
    uint64_t last_end_ps, last_copied_bytes, last_throttles;
    AccessCounts last_accesses;
};

static bool may_skip(const Simulation *simulation)
{
    const char *obstacle = simulation->plan->program_count > 1 ? "the programs of a mix share time"
                           : simulation->policies->future      ? "the policy foresees every access"
                           : simulation->policies->roles[ROLE_LAUNCH]
                               ? "the policy places launches across rounds"
                               : NULL;
    if (!simulation->plan->run.skips_repeats || simulation->recorded_future)
        return false;
    if (obstacle)
        warn(simulation->warnings, "no repeats were skipped, since %s", obstacle);
    return !obstacle;
}

Repeats *repeats_new(Simulation *simulation)
{
    const RunPlan *plan = simulation->plan;
    size_t warm_up_end = plan->programs->rendezvous_item;
    size_t first_item = plan->program_count > 1  ? NO_ITEM
                        : warm_up_end == NO_ITEM ? 0
                                                 : warm_up_end;
    Repeats *repeats = g_new(Repeats, 1);
    *repeats = (Repeats){.simulation = simulation,
                         .loops = trace_find_loops(plan->trace, first_item),
                         .skips = may_skip(simulation)};
    repeats->records = g_new(LoopRecord, repeats->loops->len);
    for (guint i = 0; i < repeats->loops->len; i++)
        repeats->records[i] = loop_record_new(&g_array_index(repeats->loops, Loop, i));
    return repeats;
}

void repeats_free(Repeats *repeats)
{
    g_clear_pointer(&repeats->skipper, skipper_free);
    for (guint i = 0; i < repeats->loops->len; i++)
        loop_record_clear(&repeats->records[i]);
    g_free(repeats->records);
    g_array_unref(repeats->loops);
    g_free(repeats);
}

static Tally *tally_now(const Repeats *repeats, uint64_t time_ps)
{
    ResultSources sources = simulation_result_sources(repeats->simulation);
    return tally_take(&sources, time_ps);
}

static RoundCost cost_since_last(Repeats *repeats, uint64_t time_ps)
{
    const Simulation *simulation = repeats->simulation;
    const DriverStats *stats = &simulation->driver->stats;
    uint64_t copied_bytes = driver_stats_copied_bytes(stats);
    uint64_t throttles = stats->faults_throttled + stats->cpu_faults_throttled;
    RoundCost cost = {.time_ps = (double)(time_ps - repeats->last_end_ps),
                      .copied_bytes = (double)(copied_bytes - repeats->last_copied_bytes),
                      .throttles = throttles > repeats->last_throttles};
    AccessCounts accesses = {0};
    UMSIM_FOR_EACH_PROCESSOR (gpu, simulation->machine->spec.gpus) {
        cost.footprint_bytes +=
            (double)page_use_footprint_bytes(simulation->observers->page_use, gpu);
        for (int i = 0; i < LOCALITIES; i++)
            accesses.by_locality[i] +=
                simulation->machine->gpus[gpu].sm_stats.accesses.by_locality[i];
    }
    uint64_t all = access_counts_total(&accesses) - access_counts_total(&repeats->last_accesses);
    uint64_t local =
        accesses.by_locality[LOCALITY_LOCAL] - repeats->last_accesses.by_locality[LOCALITY_LOCAL];
    cost.remote_share = (double)(all - local) / (double)MAX(all, 1);
    repeats->last_end_ps = time_ps;
    repeats->last_copied_bytes = copied_bytes;
    repeats->last_throttles = throttles;
    repeats->last_accesses = accesses;
    return cost;
}

void repeats_resume(Repeats *repeats, uint64_t time_ps)
{
    time_ps = MAX(time_ps, repeats->last_end_ps);
    cost_since_last(repeats, time_ps);
    skipper_resume(repeats->skipper, tally_now(repeats, time_ps));
}

static void end_finished_rounds(Repeats *repeats)
{
    const LoopRecord *record = &repeats->records[repeats->current];
    while (repeats->ended_rounds < repeats->queued_rounds &&
           !repeats->unfinished_tasks[repeats->ended_rounds % ROUNDS_IN_FLIGHT]) {
        uint64_t end_ps = MAX(repeats->last_end_ps, record->end_ps[repeats->ended_rounds]);
        repeats->ended_rounds++;
        RoundCost cost = cost_since_last(repeats, end_ps);
        skipper_end_round(repeats->skipper, cost, tally_now(repeats, end_ps));
    }
}

static void begin_skipping(Repeats *repeats, LoopRecord *record, uint64_t time_ps)
{
    const Simulation *simulation = repeats->simulation;
    bool counts_accesses = simulation->machine->spec.config.counters.enabled ||
                           runtime_sees_accesses(simulation->policies);
    repeats->skipper =
        skipper_new(simulation->plan->trace, record->loop, counts_accesses, record->gaps);
    repeats->is_serial = loop_is_serial(simulation->plan->trace, record->loop);
    repeats->queued_rounds = repeats->ended_rounds = 0;
    repeats_resume(repeats, time_ps);
}

static Passage await_rounds(Repeats *repeats, uint64_t rounds)
{
    repeats->awaited_rounds = rounds;
    return (Passage){.waits = true};
}

static Passage reach_round(Repeats *repeats, const Loop *loop, uint64_t round)
{
    repeats->queued_rounds = round;
    end_finished_rounds(repeats);
    bool is_end = round == loop_whole_rounds(loop);
    uint64_t may_run = is_end || repeats->is_serial ? 0 : ROUNDS_IN_FLIGHT - 1;
    if (repeats->ended_rounds + may_run < round)
        return await_rounds(repeats, round - may_run);
    if (is_end)
        g_clear_pointer(&repeats->skipper, skipper_free);
    if (is_end || !skipper_plan_gap(repeats->skipper, round))
        return (Passage){0};
    if (repeats->ended_rounds < round)
        return await_rounds(repeats, round);
    guint marks = (guint)json_array_size(repeats->simulation->observers->log.marks);
    uint64_t skipped = skipper_open_gap(repeats->skipper, round, marks);
    repeats->queued_rounds = repeats->ended_rounds = round + skipped;
    return (Passage){.skipped_items = skipped * loop->items_per_round};
}

Passage repeats_reach_item(Repeats *repeats, size_t item, uint64_t time_ps)
{
    for (; repeats->skips && repeats->current < repeats->loops->len; repeats->current++) {
        LoopRecord *record = &repeats->records[repeats->current];
        const Loop *loop = record->loop;
        if (item == loop->first_item && loop->rounds >= FEWEST_ROUNDS_TO_SKIP && !repeats->skipper)
            begin_skipping(repeats, record, time_ps);
        size_t offset = item - loop->first_item;
        Passage passage = {0};
        if (repeats->skipper && offset % loop->items_per_round == 0)
            passage = reach_round(repeats, loop, offset / loop->items_per_round);
        if (passage.waits || item < loop->end_item)
            return passage;
    }
    return (Passage){0};
}

static int compare_item_to_loop(const void *item, const void *record)
{
    const Loop *loop = ((const LoopRecord *)record)->loop;
    return (*(const size_t *)item >= loop->end_item) - (*(const size_t *)item < loop->first_item);
}

/* Null if the item is in no loop. */
static LoopRecord *record_of(const Repeats *repeats, size_t item, uint64_t *round)
{
    LoopRecord *record = repeats->loops->len ? bsearch(&item, repeats->records, repeats->loops->len,
                                                       sizeof *record, compare_item_to_loop)
                                             : NULL;
    if (record)
        *round = (item - record->loop->first_item) / record->loop->items_per_round;
    return record;
}

void repeats_queue_task(Repeats *repeats, size_t item)
{
    uint64_t round = 0;
    if (repeats->skipper && record_of(repeats, item, &round))
        repeats->unfinished_tasks[round % ROUNDS_IN_FLIGHT]++;
}

bool repeats_end_task(Repeats *repeats, size_t item, uint64_t time_ps)
{
    uint64_t round = 0;
    LoopRecord *record = record_of(repeats, item, &round);
    if (record)
        record->end_ps[round] = MAX(record->end_ps[round], time_ps);
    if (!repeats->skipper || record != &repeats->records[repeats->current])
        return false;
    repeats->unfinished_tasks[round % ROUNDS_IN_FLIGHT]--;
    end_finished_rounds(repeats);
    bool wakes = repeats->awaited_rounds && repeats->ended_rounds >= repeats->awaited_rounds;
    repeats->awaited_rounds = wakes ? 0 : repeats->awaited_rounds;
    return wakes;
}

void repeats_complete_result(Repeats *repeats, json_t *result)
{
    const RunPlan *plan = repeats->simulation->plan;
    put_rounds(result, repeats->records, repeats->loops->len,
               plan->launches - plan->run.warmup_launches);
    if (plan->run.skips_repeats)
        extrapolate_result(result, plan->trace, repeats->records, repeats->loops->len);
}

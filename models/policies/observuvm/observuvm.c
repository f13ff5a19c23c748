/* A driver sees no hits. ObservUVM sends one 64 KiB page of a resident region to the host and maps
 * it there, so that an access counter acts as the region's accessed bit. This file takes those
 * samples, and tells the orders of eviction and the prefetchers what they show. */
#include "models/policies/observuvm/prefetchers.h"
#include "models/policies/observuvm/tournament.h"

#include <string.h>

enum {
    REGIONS_PER_WATCHED = 8, /* at least, so that a small GPU is not all samples */
    MOST_DOUBLINGS = 3,      /* of the pages in a sample */
    RAISING_PERCENT = 50,    /* of recent victims that fault again */
    LOWERING_PERCENT = 20,
};

typedef struct {
    Tournament tournament;
    Feedback feedback;
    uint64_t watched; /* for the orders */
    uint64_t evictions, window_start, quick_refaults;
    unsigned doublings;
    UmsimPages returning; /* the sample that the fault in service has hit */
} Gpu;

typedef struct {
    UmsimContext *migration, *tree;
    Gpu gpus[UMSIM_NOWHERE];
} State;

static Gpu *gpu_of(UmsimContext *context, UmsimProcessor gpu)
{
    return &((State *)umsim_state(context))->gpus[gpu];
}

static uint64_t most_watched(UmsimContext *context, const Gpu *gpu)
{
    uint64_t share = (gpu->tournament.regions + REGIONS_PER_WATCHED - 1) / REGIONS_PER_WATCHED;
    return share < umsim_parameter(context, WATCHED) ? share : umsim_parameter(context, WATCHED);
}

static void start(UmsimContext *context)
{
    static const char *const names[] = {"lru", "lfu", "cyclic", "tournament"};
    State *state = umsim_state(context);
    state->migration = umsim_delegate_role(context, "migration", "nvidia-migration");
    state->tree = umsim_delegate_role(context, "prefetch", "nvidia-tree");
    Order only = 0;
    while (only <= ORDERS && strcmp(names[only], umsim_parameter_text(context, ORDER)) != 0)
        only++;
    if (only > ORDERS)
        umsim_fail(context, "observuvm.order must be tournament, lru, lfu or cyclic");
    else if (!umsim_machine(context)->has_access_counters)
        umsim_fail(context, "it samples through access counters; set access_counters.enabled=on");
    else if (strcmp(umsim_setting(context, "policy.migration"), "observuvm") != 0)
        umsim_fail(context, "it hears of its samples only as policy.migration; set that too");
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus)
        for (Order order = 0; order < ORDERS; order++)
            state->gpus[gpu].tournament.is_retired[order] = only != ORDERS && order != only;
}

/* ---- Samples ---- */

static void watch_one_more(UmsimContext *context, Gpu *gpu)
{
    if (!gpu->evictions || gpu->watched >= most_watched(context, gpu))
        return;
    Order order;
    Region *region =
        tournament_choose_watched(&gpu->tournament, most_watched(context, gpu), &order);
    if (!region)
        return;
    region->sample =
        draw_sample(context, umsim_resident(region->block, region->gpu), 1U << gpu->doublings);
    if (!region_is_watched(region))
        return;
    region->watcher = order;
    gpu->watched++;
    umsim_act(context, UMSIM_MOVE, region->block, region->sample, UMSIM_CPU);
    umsim_act(context, UMSIM_MAP, region->block, region->sample, region->gpu);
    umsim_count(context, SAMPLES, 1);
}

static void report_sample(UmsimContext *context, Gpu *gpu, const Region *region, bool was_accessed)
{
    if (region->watcher < ORDERS)
        tournament_hear(&gpu->tournament, region->watcher, was_accessed);
    else if (region->watcher == WATCHER_FEEDBACK)
        feedback_hear(context, &gpu->feedback, was_accessed);
}

static void stop_watching(Gpu *gpu, Region *region)
{
    gpu->watched -= region->watcher < ORDERS;
    region->sample = (UmsimPages){{0}};
}

/* If victims soon fault again, the samples are missing accesses, and get larger. */
static void adapt_samples(UmsimContext *context, Gpu *gpu)
{
    uint64_t victims = gpu->evictions - gpu->window_start;
    if (victims < most_watched(context, gpu))
        return;
    if (gpu->quick_refaults * 100 > victims * RAISING_PERCENT)
        gpu->doublings += gpu->doublings < MOST_DOUBLINGS;
    else if (gpu->quick_refaults * 100 < victims * LOWERING_PERCENT)
        gpu->doublings -= gpu->doublings > 0;
    gpu->window_start = gpu->evictions;
    gpu->quick_refaults = 0;
}

/* ---- Hooks ---- */

static void note_return(UmsimContext *context, Gpu *gpu, Region *region)
{
    gpu->quick_refaults += gpu->evictions - region->eviction < most_watched(context, gpu);
    tournament_blame(context, &gpu->tournament, region->evicted_by);
    region->eviction = 0;
}

/* A fault on a sample says as much as a counter does: it came before the sample was mapped. */
static void migrate(UmsimContext *context, UmsimFault *fault)
{
    State *state = umsim_state(context);
    umsim_policy_of(state->migration)->migrate(state->migration, fault);
    if (fault->requester == UMSIM_CPU)
        return;
    Gpu *gpu = gpu_of(context, fault->requester);
    Region *region = region_of(context, fault->block, fault->requester);
    bool is_hit = umsim_pages_any(umsim_pages_and(region->sample, fault->pages));
    gpu->returning = is_hit ? region->sample : (UmsimPages){{0}};
    if (!is_hit && fault->cause != UMSIM_CAUSE_FAULT) {
        if (fault->advice->kind == UMSIM_MEMORY_MANAGED)
            umsim_map_in_place(context, fault, fault->pages);
        return;
    }
    umsim_charge_steps(context, ORDERS);
    if (region->eviction)
        note_return(context, gpu, region);
    if (region->frames)
        tournament_promote(&gpu->tournament, region);
    bool is_trigger = is_hit && region->watcher == WATCHER_STREAM;
    if (is_hit) {
        report_sample(context, gpu, region, true);
        stop_watching(gpu, region);
        umsim_count(context, SAMPLES_HIT, 1);
    } else {
        stream_note_fault(context, fault);
    }
    if (is_trigger || !is_hit)
        stream_prefetch(context, fault);
    watch_one_more(context, gpu);
}

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    State *state = umsim_state(context);
    umsim_policy_of(state->tree)->prefetch(state->tree, fault);
    if (fault->requester == UMSIM_CPU || fault->common_destination != fault->requester)
        return;
    Gpu *gpu = gpu_of(context, fault->requester);
    Region *region = region_of(context, fault->block, fault->requester);
    if (fault->cause == UMSIM_CAUSE_FAULT)
        feedback_prefetch(context, &gpu->feedback, region, fault);
    fault->prefetch =
        umsim_pages_without(umsim_pages_or(fault->prefetch, gpu->returning), region->sample);
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    Gpu *gpu = gpu_of(context, eviction->gpu);
    Region *victim = tournament_choose_victim(context, &gpu->tournament, &eviction->victim);
    if (!victim)
        return;
    eviction->also = umsim_pages_range(0, UMSIM_MOST_PAGES);
    victim->eviction = ++gpu->evictions;
    if (region_is_watched(victim))
        report_sample(context, gpu, victim, false);
    adapt_samples(context, gpu);
    umsim_charge_steps(context, ORDERS);
}

static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    Gpu *gpu = gpu_of(context, event->gpu);
    Region *region = region_of(context, event->block, event->gpu);
    if (event->change == UMSIM_FRAME_FILLED && !region->frames++) {
        /* A prefetch that brings a victim back has only spared it the fault. */
        if (region->eviction)
            note_return(context, gpu, region);
        tournament_add(&gpu->tournament, region);
        if (!gpu->evictions)
            gpu->tournament.unprotected = (gpu->tournament.regions + 3) / 4;
    } else if (event->change == UMSIM_FRAME_EMPTIED && !--region->frames) {
        tournament_remove(&gpu->tournament, region);
        if (!region_is_watched(region))
            return;
        umsim_act(context, UMSIM_UNMAP_REMOTE, region->block, region->sample, region->gpu);
        stop_watching(gpu, region);
    }
}

const UmsimPolicy observuvm_policy = {
    UMSIM_POLICY_HEADER,
    .name = "observuvm",
    .summary = "Samples resident memory through access counters, to choose among three orders of "
               "eviction and to steer prefetch",
    .paper = "Pratheek, Shah and Basu, ISCA 2026",
    .parameters =
        (const UmsimParameter[]){
            {"order", UMSIM_TEXT, "tournament", 0, 0,
             "Of eviction: lru, lfu or cyclic; or tournament, which chooses among them"},
            {"watched", UMSIM_COUNT, "100", 0, 256,
             "Most regions near eviction that are sampled at once, up to an eighth of all"},
            {"blames", UMSIM_COUNT, "32", 1, 1 << 30,
             "Victims that must have come back before an order can be retired"},
            {"feedback", UMSIM_COUNT, "8", 0, 1 << 30,
             "Samples of prefetches before whole regions may be fetched; 0 takes none"},
            {"prefetches_regions", UMSIM_SWITCH, "on", 0, 1,
             "Fetch the next region of a streamed allocation ahead of its faults"},
            {0},
        },
    .counters = (const char *const[]){"samples", "samples_hit", "retired_lru", "retired_lfu",
                                      "retired_cyclic", "regions_prefetched", NULL},
    .state_bytes = sizeof(State),
    .allocation_state_bytes = sizeof(Stream),
    .block_state_bytes = sizeof(Region *),
    .start = start,
    .migrate = migrate,
    .prefetch = prefetch,
    .evict = evict,
    .on_frame = on_frame,
};

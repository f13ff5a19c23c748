/* The launches that were submitted together are planned together: by falling upward rank, each into
 * the gap of any worker where it would end first. */
#include "models/policies/launch/plan.h"

#include <stdlib.h>
#include <string.h>

enum { COUNTS_MOVEMENT };

typedef struct {
    PlannedLaunch slot;
    double rank_ps;  /* the longest path from its start to the end, at mean costs */
    size_t position; /* in the order of ranks */
} Ranked;

/* The slots that this round has given one worker, by time. */
typedef struct {
    uint64_t opens_ps;
    PlannedLaunch *slots;
    size_t count;
} Agenda;

static Ranked *ranked(const UmsimLaunch *launch)
{
    return launch->state;
}

/* ---- Ranks ---- */

static double mean_time_ps(const UmsimContext *context, const UmsimLaunch *launch, uint32_t workers)
{
    double sum_ps = 0, count = 0;
    for (uint32_t worker = 0; worker < workers; worker++) {
        uint64_t time_ps = umsim_launch_time_ps(launch, umsim_worker_processor(context, worker));
        sum_ps += time_ps == UMSIM_NEVER ? 0 : (double)time_ps;
        count += time_ps != UMSIM_NEVER;
    }
    return sum_ps / count;
}

/* Over all pairs of processors that can run launches. */
static double mean_page_ps(UmsimContext *context, uint32_t workers)
{
    const UmsimMachine *machine = umsim_machine(context);
    UmsimProcessors all = machine->gpus | UMSIM_ONLY(umsim_worker_processor(context, workers - 1));
    double sum_ps = 0, pages = 0;
    UMSIM_FOR_EACH_PROCESSOR (from, all)
        UMSIM_FOR_EACH_PROCESSOR (to, all & ~UMSIM_ONLY(from)) {
            sum_ps += (double)umsim_paging_time_ps(context, from, to, machine->pages_per_block);
            pages += machine->pages_per_block;
        }
    return pages > 0 ? sum_ps / pages : 0;
}

static uint64_t pages_handed_over(UmsimContext *context, const UmsimTouch *written,
                                  const UmsimLaunch *reader)
{
    const UmsimTouch *used = reader->touches;
    while (used && (used->allocation->index != written->allocation->index ||
                    used->allocation->bytes != written->allocation->bytes))
        used = used->next;
    uint64_t pages = 0;
    for (UmsimBlock *block = used ? umsim_touched_block(context, written, NULL) : NULL; block;
         block = umsim_touched_block(context, written, block))
        pages += umsim_pages_count(
            umsim_pages_and(umsim_pages_and(umsim_touched_pages(context, written, block, true),
                                            umsim_touched_pages(context, used, block, false)),
                            umsim_paged(block)));
    return pages;
}

/* Successors come later in the program, so each rank is complete when its turn comes. */
static void rank_upwards(UmsimContext *context, const UmsimDispatch *dispatch)
{
    double page_ps =
        umsim_parameter(context, COUNTS_MOVEMENT) ? mean_page_ps(context, dispatch->workers) : 0;
    for (size_t i = dispatch->submitted_count; i--;) {
        const UmsimLaunch *launch = dispatch->submitted[i];
        ranked(launch)->rank_ps += mean_time_ps(context, launch, dispatch->workers);
        for (size_t j = 0; j < launch->predecessor_count; j++) {
            const UmsimLaunch *predecessor = launch->predecessors[j];
            double path_ps = ranked(launch)->rank_ps;
            for (const UmsimTouch *touch = predecessor->touches; touch && page_ps > 0;
                 touch = touch->next)
                path_ps += page_ps * (double)pages_handed_over(context, touch, launch);
            if (path_ps > ranked(predecessor)->rank_ps)
                ranked(predecessor)->rank_ps = path_ps;
        }
        umsim_charge_steps(context, 1 + launch->predecessor_count);
    }
}

static int compare_ranks(const void *first, const void *second)
{
    const UmsimLaunch *a = *(const UmsimLaunch *const *)first;
    const UmsimLaunch *b = *(const UmsimLaunch *const *)second;
    if (ranked(a)->rank_ps != ranked(b)->rank_ps)
        return ranked(a)->rank_ps > ranked(b)->rank_ps ? -1 : 1;
    return a->kernel->index < b->kernel->index ? -1 : 1;
}

/* ---- Gaps ---- */

static size_t first_ending_after(const Agenda *agenda, uint64_t time_ps)
{
    size_t low = 0;
    for (size_t high = agenda->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (agenda->slots[middle].end_ps <= time_ps)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint64_t first_gap_ps(const Agenda *agenda, uint64_t ready_ps, uint64_t time_ps)
{
    uint64_t start_ps = later_of(ready_ps, agenda->opens_ps);
    for (size_t i = first_ending_after(agenda, start_ps);
         i < agenda->count && start_ps + time_ps > agenda->slots[i].start_ps; i++)
        start_ps = agenda->slots[i].end_ps;
    return start_ps;
}

static bool book(Agenda *agenda, PlannedLaunch slot)
{
    /* The room doubles whenever the count reaches a power of two. */
    if (!(agenda->count & (agenda->count - 1))) {
        PlannedLaunch *larger = realloc(agenda->slots, (2 * agenda->count + 1) * sizeof slot);
        if (!larger)
            return false;
        agenda->slots = larger;
    }
    size_t at = first_ending_after(agenda, slot.start_ps);
    memmove(agenda->slots + at + 1, agenda->slots + at, (agenda->count++ - at) * sizeof slot);
    agenda->slots[at] = slot;
    return true;
}

static bool reserve_best_gap(UmsimContext *context, const UmsimLaunch *launch, Agenda *agendas,
                             uint32_t workers)
{
    Outlook outlook = plan_outlook(context, launch, umsim_parameter(context, COUNTS_MOVEMENT));
    uint64_t ready_ps = plan_ready_ps(context, launch);
    PlannedLaunch best = {0, UMSIM_NEVER, UMSIM_NEVER};
    for (uint32_t worker = 0; worker < workers; worker++) {
        uint64_t time_ps = outlook.time_ps[umsim_worker_processor(context, worker)];
        if (time_ps == UMSIM_NEVER)
            continue;
        uint64_t start_ps = first_gap_ps(&agendas[worker], ready_ps, time_ps);
        if (start_ps + time_ps < best.end_ps)
            best = (PlannedLaunch){worker, start_ps, start_ps + time_ps};
    }
    plan_reserve(context, launch, best);
    return book(&agendas[best.worker], best);
}

/* A launch that takes no time starts with its successor, which has a later position. */
static int compare_starts(const void *first, const void *second)
{
    const Ranked *a = ranked(*(const UmsimLaunch *const *)first);
    const Ranked *b = ranked(*(const UmsimLaunch *const *)second);
    if (a->slot.start_ps != b->slot.start_ps)
        return a->slot.start_ps < b->slot.start_ps ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

static bool plan_round(UmsimContext *context, const Plan *plan, const UmsimLaunch **order,
                       size_t count, Agenda *agendas)
{
    for (uint32_t worker = 0; worker < plan->worker_count; worker++)
        agendas[worker].opens_ps = plan->workers[worker].free_ps;
    qsort(order, count, sizeof(const UmsimLaunch *), compare_ranks);
    for (size_t i = 0; i < count; i++) {
        ranked(order[i])->position = i;
        if (!reserve_best_gap(context, order[i], agendas, plan->worker_count))
            return false;
    }
    qsort(order, count, sizeof(const UmsimLaunch *), compare_starts);
    for (size_t i = 0; i < count; i++)
        umsim_place_launch(context, order[i], ranked(order[i])->slot.worker);
    return true;
}

static void dispatch(UmsimContext *context, const UmsimDispatch *dispatch)
{
    const Plan *plan = plan_update(context, dispatch);
    size_t count = dispatch->submitted_count;
    if (!count)
        return;
    rank_upwards(context, dispatch);
    const UmsimLaunch **order = malloc(count * sizeof(const UmsimLaunch *));
    Agenda *agendas = calloc(dispatch->workers, sizeof *agendas);
    if (order)
        memcpy(order, dispatch->submitted, count * sizeof(const UmsimLaunch *));
    if (!order || !agendas || !plan_round(context, plan, order, count, agendas))
        umsim_fail(context, "out of memory while planning %zu launches", count);
    for (uint32_t worker = 0; agendas && worker < dispatch->workers; worker++)
        free(agendas[worker].slots);
    free(agendas);
    free(order);
}

const UmsimPolicy heft_policy = {
    UMSIM_POLICY_HEADER,
    .name = "heft",
    .summary = "Plans all submitted launches at once, longest remaining path first, each into the "
               "gap where it would end first",
    .paper = "Topcuoglu, Hariri and Wu, TPDS 2002",
    .parameters = (const UmsimParameter[]){COUNTS_MOVEMENT_PARAMETER, {0}},
    .counters = PLAN_COUNTERS,
    .state_bytes = sizeof(Plan),
    .block_state_bytes = sizeof(PlannedBlock),
    .launch_state_bytes = sizeof(Ranked),
    .dispatch = dispatch,
};

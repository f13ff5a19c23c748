#include "models/hardware/groups/group_faults.h"

static OpKind next_kind(const Strand *strand)
{
    return (OpKind)strand->group->cursor.step->touches[strand->next->touch].kind;
}

/* A coalesced store that faults passes the lock, as in the detailed engine. */
static bool passes_lock(const Strand *strand)
{
    const Visit *visit = strand->next;
    if (next_kind(strand) != OP_WRITE || visit->flags & VISIT_IS_SCATTERED)
        return false;
    PageTable *table = &strand->group->gpu->page_table;
    uint64_t address = span_of(strand->group->cursor.step->touches[visit->touch].address) +
                       ((uint64_t)__builtin_ctzll(visit->pages) << SMALL_PAGE_SHIFT);
    return pte_permission(leaf_pte(page_table_leaf(table, address), &table->geometry, address)) ==
           PERMIT_NONE;
}

static bool must_stall(const FaultQueues *queues, const Strand *strand)
{
    const FaultQueue *queue = strand->group->queue;
    return fault_queue_is_locked(queues, queue) && queue->accesses_left <= 0 &&
           !passes_lock(strand);
}

static void issue_access(FaultQueues *queues, Strand *strand, uint64_t time_ps)
{
    Group *group = strand->group;
    if (fault_queue_is_locked(queues, group->queue) && !passes_lock(strand))
        group->queue->accesses_left--;
    for (bool is_last = false; !is_last; strand->next++) {
        Visit visit = *strand->next;
        uint64_t unmapped = group_unmapped_pages(group, visit.touch, visit.pages);
        if (group->pages_left[visit.touch] & (visit.pages - unmapped))
            group_use_touch(group, visit.touch, time_ps);
        visit.pages = unmapped;
        if (unmapped)
            fault_queue_add(queues, strand, visit, time_ps);
        is_last = visit.flags & VISIT_ENDS_ACCESS;
    }
}

/* Later turns of a step may reach a few pages that no visit names. The last strand faults on them.
 */
static void end_strand(FaultQueues *queues, Strand *strand, uint64_t time_ps)
{
    Group *group = strand->group;
    if (group->live_strands > 1) {
        group->live_strands--;
    } else if (group_use_touches(group, time_ps)) {
        group_end_slice(group, time_ps);
    } else {
        Visit rest = {group->pages_left[group->first_left], group->first_left, .ctas = 1,
                      .lines = 1};
        fault_queue_add(queues, strand, rest, time_ps);
        strand->awaits_faults = true;
    }
}

/* The strand goes on until it is stalled, must wait for its faults, or is done. While it waits for
 * loads that have not faulted, its neighbours issue theirs. So their stores come together, and all
 * pass the lock that the first one sets. */
static void run_strand(FaultQueues *queues, Strand *strand, uint64_t time_ps)
{
    for (bool has_loads = false;; issue_access(queues, strand, time_ps)) {
        bool is_done = strand->next == strand->end;
        strand->awaits_faults = strand->pending && (is_done || next_kind(strand) != OP_READ);
        if (strand->awaits_faults)
            return;
        if (is_done) {
            end_strand(queues, strand, time_ps);
            return;
        }
        bool is_load = next_kind(strand) == OP_READ;
        if (has_loads && !is_load && strand->group->live_strands > 1) {
            strand_line_push(&queues->loading, strand);
            return;
        }
        if (must_stall(queues, strand)) {
            strand_line_push(&strand->group->queue->stalled, strand);
            return;
        }
        has_loads |= is_load;
    }
}

/* Finds the strand's end, and returns the one that stands for those after it, if there are any.
 * If nothing can hold them up, they all end at once. */
static Strand *begin_strand(const FaultQueues *queues, Strand *strand)
{
    Group *group = strand->group;
    if (!fault_queue_is_locked(queues, group->queue) && group_step_is_mapped(group)) {
        strand->next = strand->end = group->visits_end;
        return NULL;
    }
    const Visit *end = strand->next;
    while (end != group->visits_end && end->strand == strand->next->strand)
        end++;
    strand->end = end;
    if (end == group->visits_end)
        return NULL;
    group->live_strands++;
    strand[1] = (Strand){.group = group, .next = end};
    return strand + 1;
}

/* Returns the strand that has its turn next, if this one has only now begun. */
static Strand *resume(FaultQueues *queues, Strand *strand, uint64_t time_ps)
{
    Strand *follower = NULL;
    if (!strand->end) {
        if (must_stall(queues, strand)) {
            strand_line_push(&strand->group->queue->stalled, strand);
            return NULL;
        }
        follower = begin_strand(queues, strand);
    }
    run_strand(queues, strand, MAX(time_ps, strand->group->slice_start_ps));
    return follower;
}

static void resume_loading(FaultQueues *queues, uint64_t time_ps)
{
    for (Strand *strand; (strand = queues->loading.first);) {
        queues->loading.first = strand->next_in_line;
        resume(queues, strand, time_ps);
    }
}

void group_faults_hold(FaultQueues *queues, Group *group, uint64_t time_ps)
{
    Visits visits = step_reader_visits(group->shared->steps, &group->cursor);
    if (visits.first == visits.end) {
        group_end_slice(group, time_ps);
        return;
    }
    group->visits_end = visits.end;
    group->live_strands = 1;
    group->strands[0] = (Strand){.group = group, .next = visits.first};
    for (Strand *strand = group->strands; strand;)
        strand = resume(queues, strand, time_ps);
    resume_loading(queues, time_ps);
    fault_queues_raise_new(queues, group->queue, group->queue + 1, time_ps);
    gpu_signal_faults(queues->gpu);
}

static StrandLine joined(StrandLine front, StrandLine back)
{
    if (!front.first || !back.first)
        return front.first ? front : back;
    front.last->next_in_line = back.first;
    return (StrandLine){front.first, back.last};
}

/* Under the lock only the first in line tries again, and then goes to the back. Without it all do,
 * so those that are stalled anew keep their order. */
static void resume_stalled(FaultQueues *queues, FaultQueue *queue, uint64_t time_ps)
{
    bool was_locked = fault_queue_is_locked(queues, queue);
    StrandLine line = queue->stalled;
    queue->stalled = (StrandLine){0};
    while (line.first && !must_stall(queues, line.first)) {
        Strand *strand = line.first;
        line.first = strand->next_in_line;
        Strand *follower = resume(queues, strand, time_ps);
        if (follower)
            line = joined((StrandLine){follower, follower}, line);
    }
    queue->stalled = was_locked ? joined(line, queue->stalled) : joined(queue->stalled, line);
}

void group_faults_replay(FaultQueues *queues, uint64_t time_ps)
{
    StrandLine woken = {0}, later = {0};
    fault_queues_retry(queues, &woken, time_ps);
    for (Strand *strand = woken.first, *next = NULL; strand; strand = next) {
        next = strand->next_in_line;
        if (strand->group->shared->plan->pace.is_paced)
            resume(queues, strand, time_ps);
        else
            strand_line_push(&later, strand);
    }
    for (FaultQueue *queue = queues->all; queue < queues->all + queues->used; queue++)
        if (queue->stalled.first)
            resume_stalled(queues, queue, time_ps);
    fault_queues_raise_new(queues, queues->all, queues->all + queues->used, time_ps);
    for (Strand *strand = later.first, *next = NULL; strand; strand = next) {
        next = strand->next_in_line;
        resume(queues, strand, time_ps);
    }
    resume_loading(queues, time_ps);
    fault_queues_raise_new(queues, queues->all, queues->all + queues->used, time_ps);
    while (queues->used && !queues->all[queues->used - 1].fault_count)
        queues->used--;
    gpu_signal_faults(queues->gpu);
}

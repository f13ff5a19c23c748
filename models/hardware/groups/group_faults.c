#include "models/hardware/groups/group_faults.h"

#include "models/hardware/groups/visits.h"
#include "models/hardware/mmu/translation.h"

void group_faults_init(GroupFaults *faults, Gpu *gpu, Random random)
{
    const MachineConfig *config = &gpu->spec->config;
    uint32_t count = (uint32_t)divide_up(config->gpu.sms, config->faults.sms_per_utlb);
    *faults = (GroupFaults){.gpu = gpu,
                            .config = config->faults,
                            .queues = g_new0(FaultQueue, count),
                            .count = count,
                            .random = random};
}

void group_faults_clear(GroupFaults *faults)
{
    for (uint32_t i = 0; i < faults->count; i++)
        g_free(faults->queues[i].faults);
    g_free(faults->queues);
}

/* Groups of several SMs would leave so few queues that batches became poor in pages. So there are
 * twice as many, each with half of a group's faults. That was fitted to the detailed engine's
 * batches; paced kernels did not need it. */
static uint32_t ctas_per_utlb(const SummaryShape *shape)
{
    return shape->sms_per_group > 1 && !shape->is_paced ? 2 : 1;
}

FaultQueue *group_faults_queue_of(const GroupFaults *faults, unsigned sm, const SummaryShape *shape)
{
    uint32_t utlbs = faults->count * ctas_per_utlb(shape);
    uint32_t size = (uint32_t)shape->ctas_per_group, queues = MAX(1, (utlbs + size / 2) / size);
    return &faults->queues[sm / (uint32_t)(faults->config.sms_per_utlb * shape->sms_per_group) %
                           queues];
}

ALWAYS_INLINE void raise_fault(const GroupFaults *faults, const FaultQueue *queue,
                               const GroupFault *fault, unsigned entries, uint64_t time_ps)
{
    fault_buffer_raise(&faults->gpu->fault_buffer,
                       (FaultEntry){fault->address, time_ps, fault->launch,
                                    (uint16_t)(queue - faults->queues), fault->needed},
                       entries);
}

static uint32_t faults_with_room(const GroupFaults *faults, const FaultQueue *queue)
{
    return (uint32_t)MIN(queue->fault_count, faults->config.per_utlb * queue->width);
}

static void append_faults(GroupFaults *faults, GroupFault fault, unsigned count)
{
    FaultQueue *queue = fault.group->queue;
    if (!queue->fault_count) {
        queue->accesses_left = (int64_t)faults->config.lock_window;
        queue->width =
            MAX(1, fault.group->cursor.step->ctas / ctas_per_utlb(fault.group->shared->shape));
        faults->used = MAX(faults->used, (uint32_t)(queue - faults->queues) + 1);
    }
    if (queue->fault_count + count > queue->capacity) {
        queue->capacity = 2 * queue->capacity + count;
        queue->faults = g_renew(GroupFault, queue->faults, queue->capacity);
    }
    fault.group->pending += count;
    for (; count; count--)
        queue->faults[queue->fault_count++] = fault;
}

/* A page that the lane's last access faulted on too only gets more entries. */
static bool join_faults(const GroupFaults *faults, const GroupFault *new, unsigned count,
                        uint64_t time_ps)
{
    FaultQueue *queue = new->group->queue;
    unsigned joined = 0;
    for (uint32_t i = queue->fault_count;
         joined < count && i-- > 0 && i + 2 * queue->width >= queue->fault_count;) {
        GroupFault *fault = &queue->faults[i];
        if (fault->address != new->address || fault->group != new->group ||
            fault->touch != new->touch)
            continue;
        unsigned more =
            (unsigned)MIN(new->entries, MIN(faults->config.per_page, UINT8_MAX) - fault->entries);
        fault->entries += (uint8_t)more;
        if (more && i < queue->raised)
            raise_fault(faults, queue, fault, more, time_ps);
        joined++;
    }
    return joined;
}

static void add_faults(GroupFaults *faults, Group *group, const Lane *lane, Visit visit,
                       uint64_t time_ps)
{
    const Touch *touch = &group->cursor.step->touches[lane->touch];
    GroupFault fault = {0,
                        page_table_leaf(&faults->gpu->page_table, touch->address),
                        group,
                        lane->touch,
                        group->shared->plan->tag,
                        (uint8_t)group->shared->permissions[touch->kind],
                        (uint8_t)MIN(touch->lines_per_page, faults->config.per_page)};
    visit.ctas_per_page = MAX(1, visit.ctas_per_page / ctas_per_utlb(group->shared->shape));
    FOR_EACH_BIT (page, visit.pages) {
        fault.address = span_of(touch->address) + (page << SMALL_PAGE_SHIFT);
        if (!lane->visit || !join_faults(faults, &fault, visit.ctas_per_page, time_ps))
            append_faults(faults, fault, visit.ctas_per_page);
    }
}

/* When a lookup has missed every TLB, and its walk has found nothing. */
static uint64_t report_time_ps(const GroupFaults *faults, const FaultQueue *queue, uint64_t time_ps)
{
    const GroupFault *fault = &queue->faults[queue->raised];
    return translate_to_fault(&faults->gpu->mmu, &fault->group->sm->tlbs, fault->address, time_ps);
}

/* The queues from `first` to `end` take turns, and in each the new faults of one of its uTLBs are
 * reported. So the driver sees a sample of all the groups, and not a few of them whole. */
static void raise_new_faults(GroupFaults *faults, FaultQueue *first, const FaultQueue *end,
                             uint64_t time_ps)
{
    uint32_t rounds = 0;
    for (FaultQueue *queue = first; queue < end; queue++) {
        if (queue->raised >= faults_with_room(faults, queue))
            continue;
        time_ps = rounds ? time_ps : report_time_ps(faults, queue, time_ps);
        rounds = MAX(rounds, queue->width);
        queue->next = hash_reduce((uint32_t)random_next(&faults->random), queue->width);
    }
    for (uint32_t round = 0; round < rounds; round++)
        for (FaultQueue *queue = first; queue < end; queue++) {
            uint32_t count = round < queue->width ? faults_with_room(faults, queue) : 0;
            for (uint32_t i = queue->raised + queue->next; i < count; i += queue->width)
                raise_fault(faults, queue, &queue->faults[i], queue->faults[i].entries, time_ps);
            queue->next = queue->next + 1 < queue->width ? queue->next + 1 : 0;
        }
    for (FaultQueue *queue = first; rounds && queue < end; queue++)
        queue->raised = faults_with_room(faults, queue);
}

/* Each lane makes one access, which may go on into its next touches. Returns whether any did. */
static bool issue_accesses(GroupFaults *faults, Group *group, bool is_counted, uint64_t time_ps)
{
    const Touch *touches = group->cursor.step->touches;
    bool has_issued = false;
    for (Lane *lane = group->lanes; lane < group->lanes + group->lane_count; lane++) {
        Visit visit = lane_find_visit(group, lane, is_counted);
        for (unsigned spans = visit.ctas_per_page ? touches[lane->touch].spans_per_access : 0;
             visit.ctas_per_page;) {
            has_issued = true;
            if (visit.pages &&
                (visit.pages = group_use_pages(group, lane->touch, visit.pages, time_ps)))
                add_faults(faults, group, lane, visit, time_ps);
            lane->touch++;
            visit = --spans ? lane_find_visit(group, lane, true) : (Visit){0};
        }
    }
    return has_issued;
}

/* A coalesced store that faults passes the lock, as in the detailed engine. */
static bool passes_lock(const Group *group)
{
    const Touch *touch = &group->cursor.step->touches[group->first_left];
    if (touch->kind != OP_WRITE || touch->flags & TOUCH_IS_SCATTERED)
        return false;
    PageTable *table = &group->gpu->page_table;
    uint64_t address =
        span_of(touch->address) +
        ((uint64_t)__builtin_ctzll(group->pages_left[group->first_left]) << SMALL_PAGE_SHIFT);
    return pte_permission(leaf_pte(page_table_leaf(table, address), &table->geometry, address)) ==
           PERMIT_NONE;
}

static bool has_pages_left(Group *group)
{
    uint32_t touches = group->cursor.step->touch_count;
    while (group->first_left < touches && !group->pages_left[group->first_left])
        group->first_left++;
    return group->first_left < touches;
}

/* The group goes on until it is stalled, must wait for its faults, or is done. */
static void resume(GroupFaults *faults, Group *group, uint64_t time_ps)
{
    FaultQueue *queue = group->queue;
    const Step *step = group->cursor.step;
    time_ps = MAX(time_ps, group->slice_start_ps);
    for (;;) {
        bool is_locked = fault_queue_is_locked(faults, queue);
        if (is_locked || group->pending ? !has_pages_left(group)
                                        : group_use_touches(group, time_ps))
            break;
        bool needs_window = is_locked && !passes_lock(group);
        if (needs_window && queue->accesses_left <= 0) {
            group->is_stalled = true;
            g_queue_push_tail_link(&queue->stalled, &group->link);
            return;
        }
        if (group->first_left >= group->lanes_end)
            lanes_begin(group, group->first_left < step->load_count ? step->load_count
                                                                    : step->touch_count);
        if (!issue_accesses(faults, group, needs_window, time_ps))
            break;
        queue->accesses_left -= needs_window;
    }
    if (!group->pending)
        group_end_slice(group, time_ps);
}

void group_faults_hold(GroupFaults *faults, Group *group, uint64_t time_ps)
{
    group->lanes_end = 0;
    resume(faults, group, time_ps);
    if (!group->pending)
        return;
    raise_new_faults(faults, group->queue, group->queue + 1, time_ps);
    gpu_signal_faults(faults->gpu);
}

/* A stalled group keeps its place, unless it has nothing more to issue. */
static void serve(GroupFaults *faults, const GroupFault *last, uint64_t pages, uint32_t count,
                  uint64_t time_ps)
{
    Group *group = last->group;
    group_use_pages(group, last->touch, pages, MAX(time_ps, group->slice_start_ps));
    group->shared->queue->progress++;
    group->pending -= count;
    if (group->pending || (group->is_stalled && has_pages_left(group) && !passes_lock(group)))
        return;
    if (group->is_stalled)
        g_queue_unlink(&group->queue->stalled, &group->link);
    group->is_stalled = false;
    g_queue_push_tail_link(&faults->woken, &group->link);
}

/* The pages of one touch that a group was waiting for are used together. Faults that had no room
 * are tried in order, until one still has none. */
static void retry(GroupFaults *faults, FaultQueue *queue, uint64_t time_ps)
{
    const PageGeometry *geometry = &faults->gpu->page_table.geometry;
    const GroupFault *fault = queue->faults, *end = fault + queue->fault_count;
    uint32_t kept = 0, served = 0, room = faults_with_room(faults, queue);
    GroupFault last = {0};
    uint64_t pages = 0;
    for (; fault < end; fault++) {
        if (pte_permission(leaf_pte(fault->leaf, geometry, fault->address)) < fault->needed) {
            if (kept == room)
                break;
            queue->faults[kept++] = *fault;
            continue;
        }
        if (served && (last.group != fault->group || last.touch != fault->touch)) {
            serve(faults, &last, pages, served, time_ps);
            pages = served = 0;
        }
        last = *fault;
        pages |= UINT64_C(1) << page_in_span(fault->address);
        served++;
    }
    if (served)
        serve(faults, &last, pages, served, time_ps);
    if (fault != queue->faults + kept)
        memmove(queue->faults + kept, fault, (size_t)(end - fault) * sizeof *fault);
    queue->raised = kept;
    queue->fault_count = kept + (uint32_t)(end - fault);
    queue->accesses_left = (int64_t)faults->config.lock_window;
}

/* The queues take turns, and a different one leads each time. Each starts anywhere among its
 * faults, and one that stands for several uTLBs strides over them, to pass from one's to the
 * next's. */
static void raise_again(GroupFaults *faults, uint64_t time_ps)
{
    const uint32_t prime = 1000003;
    FaultQueue *queues = faults->queues, *end = queues + faults->used;
    uint32_t rounds = 0;
    for (FaultQueue *queue = queues; queue < end; queue++) {
        rounds = MAX(rounds, queue->raised);
        queue->next = hash_reduce((uint32_t)random_next(&faults->random), queue->raised);
        queue->stride = queue->width > 1 && queue->raised ? prime % queue->raised : 1;
    }
    faults->first_to_retry =
        faults->first_to_retry + 1 < faults->used ? faults->first_to_retry + 1 : 0;
    FaultQueue *queue = queues + faults->first_to_retry;
    for (uint32_t round = 0; round < rounds && fault_buffer_room(&faults->gpu->fault_buffer);
         round++)
        for (uint32_t i = 0; i < faults->used; i++, queue = queue + 1 < end ? queue + 1 : queues) {
            if (round >= queue->raised)
                continue;
            raise_fault(faults, queue, &queue->faults[queue->next],
                        queue->faults[queue->next].entries, time_ps);
            queue->next += queue->stride;
            queue->next -= queue->next < queue->raised ? 0 : queue->raised;
        }
}

static bool resume_stalled(GroupFaults *faults, FaultQueue *queue, uint64_t time_ps)
{
    if (!queue->stalled.head || (queue->fault_count && queue->accesses_left <= 0))
        return false;
    Group *group = g_queue_pop_head_link(&queue->stalled)->data;
    group->is_stalled = false;
    resume(faults, group, time_ps);
    return true;
}

/* The order in which groups end is the order in which the next ones are dealt to the queues. Strict
 * turns keep those closer together than the detailed engine keeps its CTAs, and a queue at a time
 * further apart. One or two groups at a turn was fitted to lie between. */
static void resume_all_stalled(GroupFaults *faults, uint64_t time_ps)
{
    for (bool any = true; any;) {
        any = false;
        for (uint32_t i = 0; i < faults->used; i++)
            for (uint32_t turn = 0; turn <= i % 2; turn++)
                any |= resume_stalled(faults, &faults->queues[i], time_ps);
    }
}

void group_faults_replay(GroupFaults *faults, uint64_t time_ps)
{
    fault_buffer_withdraw(&faults->gpu->fault_buffer, time_ps);
    for (FaultQueue *queue = faults->queues; queue < faults->queues + faults->used; queue++)
        if (queue->fault_count)
            retry(faults, queue, time_ps);
    raise_again(faults, time_ps);
    for (GList *link; (link = g_queue_pop_head_link(&faults->woken));)
        resume(faults, link->data, time_ps);
    raise_new_faults(faults, faults->queues, faults->queues + faults->used, time_ps);
    resume_all_stalled(faults, time_ps);
    raise_new_faults(faults, faults->queues, faults->queues + faults->used, time_ps);
    while (faults->used && !faults->queues[faults->used - 1].fault_count)
        faults->used--;
    gpu_signal_faults(faults->gpu);
}

void group_faults_mark_throttled(const GroupFaults *faults, const FaultEntry *entry)
{
    const FaultQueue *queue = &faults->queues[entry->utlb];
    for (uint32_t i = 0; i < queue->fault_count; i++)
        if (queue->faults[i].address == entry->address)
            queue->faults[i].group->was_throttled = true;
}

void group_faults_describe(const GroupFaults *faults, GString *text)
{
    if (faults->used)
        g_string_append_printf(text, "; gpu%u waits for page 0x%" PRIx64,
                               gpu_number(faults->gpu->id),
                               faults->queues[faults->used - 1].faults->address);
}

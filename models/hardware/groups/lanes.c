#include "models/hardware/groups/lanes.h"

#include "models/hardware/groups/visits.h"
#include "models/hardware/mmu/translation.h"

void lanes_init(Lanes *lanes, Gpu *gpu, GroupSm *sms, Random random)
{
    const MachineConfig *config = &gpu->spec->config;
    uint32_t count = (uint32_t)divide_up(config->gpu.sms, config->faults.sms_per_utlb);
    *lanes = (Lanes){.gpu = gpu,
                     .config = config->faults,
                     .sms = sms,
                     .utlbs = g_new0(LaneQueue, count),
                     .count = count,
                     .sm_order = g_new0(uint32_t, config->gpu.sms),
                     .random = random};
    for (uint32_t sm = 0; sm < config->gpu.sms; sm++) {
        uint64_t place = random_below(&lanes->random, sm + 1);
        lanes->sm_order[sm] = lanes->sm_order[place];
        lanes->sm_order[place] = sm;
        sms[sm].utlb = &lanes->utlbs[sm / config->faults.sms_per_utlb];
    }
}

void lanes_clear(Lanes *lanes)
{
    for (uint32_t i = 0; i < lanes->count; i++)
        g_free(lanes->utlbs[i].faults);
    g_free(lanes->utlbs);
    g_free(lanes->sm_order);
}

ALWAYS_INLINE void raise_fault(const Lanes *lanes, const LaneQueue *utlb, const LaneFault *fault,
                               unsigned entries, uint64_t time_ps)
{
    fault_buffer_raise(&lanes->gpu->fault_buffer,
                       (FaultEntry){fault->address, time_ps, fault->launch,
                                    (uint16_t)(utlb - lanes->utlbs), fault->needed},
                       entries);
}

static LaneFault *append_fault(const Lanes *lanes, LaneQueue *utlb)
{
    if (!utlb->fault_count)
        utlb->accesses_left = (int64_t)lanes->config.lock_window;
    if (utlb->fault_count == utlb->capacity) {
        utlb->capacity = 2 * utlb->capacity + 4;
        utlb->faults = g_renew(LaneFault, utlb->faults, utlb->capacity);
    }
    return &utlb->faults[utlb->fault_count++];
}

static void add_fault(const Lanes *lanes, Lane *lane, uint64_t address, uint64_t time_ps)
{
    Group *group = lane->group;
    LaneQueue *utlb = lane->sm->utlb;
    const Touch *touch = &group->cursor.step->touches[lane->touch];
    LaneFault *fault = utlb->fault_count ? &utlb->faults[utlb->fault_count - 1] : NULL;
    if (!fault || fault->lane != lane || fault->touch != lane->touch || fault->address != address) {
        fault = append_fault(lanes, utlb);
        *fault = (LaneFault){address,
                             page_table_leaf(&lanes->gpu->page_table, address),
                             lane,
                             lane->touch,
                             group->shared->plan->tag,
                             (uint8_t)group->shared->permissions[touch->kind],
                             0};
        lane->pending++;
        group->pending++;
    }
    unsigned reported = fault->entries;
    fault->entries =
        (uint8_t)MIN(reported + touch->lines_per_page, MIN(lanes->config.per_page, UINT8_MAX));
    if (utlb->fault_count > lanes->config.per_utlb || fault->entries == reported)
        return;
    if (!reported)
        time_ps = translate_to_fault(&lanes->gpu->mmu, &lane->sm->tlbs, address, time_ps);
    raise_fault(lanes, utlb, fault, fault->entries - reported, time_ps);
}

/* Returns whether it faulted. An access may go on into the lane's next touches. */
static bool issue_access(const Lanes *lanes, Lane *lane, uint64_t pages, uint64_t time_ps)
{
    const Touch *touches = lane->group->cursor.step->touches;
    bool has_faulted = false;
    for (unsigned spans = touches[lane->touch].spans_per_access; pages;
         pages = --spans ? lane_find_visit(lane) : 0) {
        uint64_t unmapped = group_use_pages(lane->group, lane->touch, pages, time_ps);
        FOR_EACH_BIT (page, unmapped)
            add_fault(lanes, lane,
                      span_of(touches[lane->touch].address) + (page << SMALL_PAGE_SHIFT), time_ps);
        has_faulted |= unmapped != 0;
        lane->touch++;
    }
    return has_faulted;
}

/* A coalesced store that faults passes the lock, as in the detailed engine. */
static bool passes_lock(const Lanes *lanes, const Lane *lane, uint64_t pages)
{
    const Touch *touch = &lane->group->cursor.step->touches[lane->touch];
    PageTable *table = &lanes->gpu->page_table;
    uint64_t address =
        span_of(touch->address) + ((uint64_t)__builtin_ctzll(pages) << SMALL_PAGE_SHIFT);
    return touch->kind == OP_WRITE && !(touch->flags & TOUCH_IS_SCATTERED) &&
           pte_permission(leaf_pte(page_table_leaf(table, address), &table->geometry, address)) ==
               PERMIT_NONE;
}

/* The lane goes on until it is stalled, must wait for its faults, or is done. Returns whether it
 * added any fault. */
static bool run_lane(const Lanes *lanes, Lane *lane, uint64_t time_ps)
{
    LaneQueue *utlb = lane->sm->utlb;
    bool has_faulted = false;
    for (;;) {
        uint64_t pages = lane_find_visit(lane);
        if (!pages && (lane->pending || lane->is_past_loads))
            return has_faulted;
        if (!pages) {
            lane->is_past_loads = true;
            lane->visit = 0;
            lane->touch = lane->group->cursor.step->load_count;
            continue;
        }
        if (sm_is_locked(lanes, lane->sm) && !passes_lock(lanes, lane, pages)) {
            if (utlb->accesses_left <= 0)
                break;
            utlb->accesses_left--;
        }
        has_faulted |= issue_access(lanes, lane, pages, time_ps);
    }
    lane->is_queued = true;
    g_queue_push_tail_link(&utlb->stalled, &lane->link);
    return has_faulted;
}

static Lane *add_lane(Group *group, GroupSm *sm)
{
    Lane *lane = &group->lanes[group->lane_count];
    *lane = (Lane){.link.data = lane, .group = group, .sm = sm, .index = group->lane_count++};
    return lane;
}

static void split_group(Lanes *lanes, Group *group, uint64_t time_ps)
{
    while (group->lane_count < group->cursor.step->ctas) {
        lanes->next_sm =
            lanes->next_sm + 1 == lanes->gpu->spec->config.gpu.sms ? 0 : lanes->next_sm + 1;
        run_lane(lanes, add_lane(group, &lanes->sms[lanes->sm_order[lanes->next_sm]]), time_ps);
    }
}

static void end_slice_if_done(Group *group, uint64_t time_ps)
{
    uint32_t touches = group->cursor.step->touch_count;
    while (group->first_left < touches && !group->pages_left[group->first_left])
        group->first_left++;
    if (group->pending || group->first_left < touches)
        return;
    for (Lane *lane = group->lanes; lane < group->lanes + group->lane_count; lane++)
        if (lane->is_queued)
            g_queue_unlink(&lane->sm->utlb->stalled, &lane->link);
    group->lane_count = 0;
    group_end_slice(group, time_ps);
}

/* A group that only stands behind a lock stays whole, since its pages may well be mapped. */
static void resume_lane(Lanes *lanes, Lane *lane, uint64_t time_ps)
{
    Group *group = lane->group;
    time_ps = MAX(time_ps, group->slice_start_ps);
    bool is_free = !sm_is_locked(lanes, lane->sm);
    if ((!is_free || !group_use_touches(group, time_ps)) &&
        (run_lane(lanes, lane, time_ps) || is_free || !lane->is_queued))
        split_group(lanes, group, time_ps);
    end_slice_if_done(group, time_ps);
}

void lanes_hold_group(Lanes *lanes, Group *group, uint64_t time_ps)
{
    uint64_t raised = lanes->gpu->fault_buffer.stats.raised;
    resume_lane(lanes, add_lane(group, group->sm), time_ps);
    if (lanes->gpu->fault_buffer.stats.raised != raised)
        gpu_signal_faults(lanes->gpu);
}

/* The pages of one touch that a lane was waiting for are used together. */
static void serve_faults(Lanes *lanes, const LaneFault *last, uint64_t pages, uint32_t count,
                         uint64_t time_ps)
{
    Lane *lane = last->lane;
    group_use_pages(lane->group, last->touch, pages, MAX(time_ps, lane->group->slice_start_ps));
    lane->group->shared->queue->progress++;
    lane->pending -= count;
    /* The group counts one more until the lane has been woken, so that it cannot end before. */
    bool wakes = !lane->pending && !lane->is_queued;
    lane->group->pending -= count - wakes;
    if (wakes)
        g_queue_push_tail_link(&lanes->woken, &lane->link);
    else
        end_slice_if_done(lane->group, time_ps);
}

static void retry(Lanes *lanes, LaneQueue *utlb, uint64_t time_ps)
{
    const PageGeometry *geometry = &lanes->gpu->page_table.geometry;
    uint32_t kept = 0, served = 0;
    uint64_t pages = 0;
    for (const LaneFault *fault = utlb->faults, *end = fault + utlb->fault_count; fault < end;
         fault++) {
        if (pte_permission(leaf_pte(fault->leaf, geometry, fault->address)) < fault->needed) {
            utlb->faults[kept++] = *fault;
        } else {
            pages |= UINT64_C(1) << page_in_span(fault->address);
            served++;
        }
        if (served &&
            (fault + 1 == end || fault[1].lane != fault->lane || fault[1].touch != fault->touch)) {
            serve_faults(lanes, fault, pages, served, time_ps);
            pages = served = 0;
        }
    }
    utlb->fault_count = kept;
    utlb->accesses_left = (int64_t)lanes->config.lock_window;
}

/* The uTLBs raise one fault each, round after round, until the buffer is full. */
static void raise_again(Lanes *lanes, uint64_t time_ps)
{
    FaultBuffer *buffer = &lanes->gpu->fault_buffer;
    lanes->first_to_retry = (lanes->first_to_retry + 1) % lanes->count;
    bool has_more = true;
    for (uint32_t round = 0; has_more && fault_buffer_room(buffer); round++) {
        has_more = false;
        LaneQueue *utlb = &lanes->utlbs[lanes->first_to_retry];
        for (uint32_t i = 0; i < lanes->count;
             i++, utlb = utlb + 1 == lanes->utlbs + lanes->count ? lanes->utlbs : utlb + 1) {
            uint32_t count = (uint32_t)MIN(utlb->fault_count, lanes->config.per_utlb);
            if (round >= count)
                continue;
            utlb->next_to_raise = round ? utlb->next_to_raise + 1
                                        : hash_reduce((uint32_t)random_next(&lanes->random), count);
            utlb->next_to_raise = utlb->next_to_raise == count ? 0 : utlb->next_to_raise;
            const LaneFault *fault = &utlb->faults[utlb->next_to_raise];
            raise_fault(lanes, utlb, fault, fault->entries, time_ps);
            has_more |= round + 1 < count;
        }
    }
}

static void resume_stalled_lanes(Lanes *lanes, LaneQueue *utlb, uint64_t time_ps)
{
    while (utlb->stalled.head && (!utlb->fault_count || utlb->accesses_left > 0)) {
        Lane *lane = g_queue_pop_head_link(&utlb->stalled)->data;
        lane->is_queued = false;
        resume_lane(lanes, lane, time_ps);
    }
}

void lanes_replay_faults(Lanes *lanes, uint64_t time_ps)
{
    fault_buffer_withdraw(&lanes->gpu->fault_buffer, time_ps);
    for (uint32_t i = 0; i < lanes->count; i++)
        if (lanes->utlbs[i].fault_count)
            retry(lanes, &lanes->utlbs[i], time_ps);
    raise_again(lanes, time_ps);
    for (GList *link; (link = g_queue_pop_head_link(&lanes->woken));) {
        Lane *lane = link->data;
        lane->group->pending--;
        resume_lane(lanes, lane, time_ps);
    }
    for (uint32_t i = 0; i < lanes->count; i++)
        resume_stalled_lanes(lanes, &lanes->utlbs[i], time_ps);
    gpu_signal_faults(lanes->gpu);
}

void lanes_mark_throttled(const Lanes *lanes, const FaultEntry *entry)
{
    const LaneQueue *utlb = &lanes->utlbs[entry->utlb];
    for (uint32_t i = 0; i < utlb->fault_count; i++)
        utlb->faults[i].lane->group->was_throttled |= utlb->faults[i].address == entry->address;
}

void lanes_describe_faults(const Lanes *lanes, GString *text)
{
    const LaneQueue *utlb = lanes->utlbs;
    while (utlb < lanes->utlbs + lanes->count && !utlb->fault_count)
        utlb++;
    if (utlb < lanes->utlbs + lanes->count)
        g_string_append_printf(text, "; gpu%u waits for page 0x%" PRIx64,
                               gpu_number(lanes->gpu->id), utlb->faults->address);
}

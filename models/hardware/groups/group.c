#include "models/hardware/groups/group.h"

#include "models/hardware/mmu/page_accesses.h"
#include "sim/cores.h"

enum { PREFETCHED_BYTES = 4 * CORE_LINE_BYTES };

/* A slice is about this long, so that it sees pages move nearly as soon as single warps would. */
#define SLICE_PS (8 * PS_PER_US)

Group *group_renew(Group *old, const SummaryShape *shape)
{
    Group blank = {.strand_capacity = (uint8_t)MIN(shape->warps_per_cta, MOST_STRANDS)};
    if (old) {
        blank.pages_left = old->pages_left;
        blank.capacity = old->capacity;
        blank.strand_capacity = MAX(blank.strand_capacity, old->strand_capacity);
    }
    Group *group = old && old->strand_capacity == blank.strand_capacity
                       ? old
                       : g_realloc(old, sizeof blank + blank.strand_capacity * sizeof(Strand));
    *group = blank;
    return group;
}

void group_free(Group *group)
{
    g_free(group->pages_left);
    g_free(group);
}

ALWAYS_INLINE Pte pte_in_span(const PageLeaf *leaf, const PageGeometry *geometry, uint64_t span,
                              uint64_t page)
{
    return leaf_pte(leaf, geometry, span + (page << SMALL_PAGE_SHIFT));
}

/* Those of the pages whose PTE is that of the first. */
ALWAYS_INLINE uint64_t pages_mapped_alike(const PageLeaf *leaf, const PageGeometry *geometry,
                                          uint64_t span, uint64_t pages, Pte *pte)
{
    *pte = leaf->uniform;
    if (G_LIKELY(!leaf->ptes))
        return pages;
    uint64_t alike = 0;
    *pte = pte_in_span(leaf, geometry, span, (uint64_t)__builtin_ctzll(pages));
    FOR_EACH_BIT (page, pages)
        alike |= (uint64_t)(pte_in_span(leaf, geometry, span, page) == *pte) << page;
    return alike;
}

uint64_t group_unmapped_pages(const Group *group, uint32_t index, uint64_t pages)
{
    const Touch *touch = &group->cursor.step->touches[index];
    PageTable *table = &group->gpu->page_table;
    const PageLeaf *leaf = page_table_leaf(table, touch->address);
    Permission needed = group->shared->permissions[touch->kind];
    if (G_LIKELY(!leaf->ptes))
        return pte_permission(leaf->uniform) < needed ? pages : 0;
    uint64_t unmapped = 0;
    FOR_EACH_BIT (page, pages)
        unmapped |= (uint64_t)(pte_permission(pte_in_span(leaf, &table->geometry,
                                                          span_of(touch->address), page)) < needed)
                    << page;
    return unmapped;
}

bool group_step_is_mapped(const Group *group)
{
    const Step *step = group->cursor.step;
    for (uint32_t i = step->touch_count; i-- > 0;)
        if (group_unmapped_pages(group, i, step->touches[i].pages))
            return false;
    return true;
}

void group_begin_slice(Group *group, bool is_held_up)
{
    const Step *step = group->cursor.step;
    uint32_t turns = step->turns - group->turns_done;
    if (turns > 1) {
        turns = (uint32_t)CLAMP(SLICE_PS / group->shared->turn_ps[group->gpu->id], 1, turns);
        turns = turns > 1 && !is_held_up && group_step_is_mapped(group) ? turns : 1;
    }
    group->slice_turns = turns;
    group->slice = share_of(group->turns_done, group->turns_done + turns, step->turns);
    group->slice_start_ps = group->event.time_ps;
    group->traffic = (Traffic){0};
    group->first_left = 0;
    if (G_UNLIKELY(step->touch_count > group->capacity)) {
        group->capacity = 2 * step->touch_count;
        group->pages_left = g_renew(uint64_t, group->pages_left, group->capacity);
    }
    for (uint32_t i = 0; i < step->touch_count; i++)
        group->pages_left[i] = step->touches[i].pages;
}

ALWAYS_INLINE void set_access_bits(const TouchUse *use)
{
    const PageGeometry *geometry = &use->gpu->page_table.geometry;
    UmsimPages *bits = &use->leaf->access_bits[use->touch->kind != OP_READ];
    uint64_t span = span_of(use->touch->address);
    if (G_LIKELY(geometry->page_shift == SMALL_PAGE_SHIFT))
        bits->words[page_in_block(geometry, span) / SPAN_PAGES] |= use->pages;
    else
        FOR_EACH_BIT (page, use->pages)
            umsim_pages_add(bits, page_in_block(geometry, span + (page << SMALL_PAGE_SHIFT)));
}

/* Only --check observes this engine, and it needs no more than the page. */
static void report_pages(const TouchUse *use, UmsimProcessor home)
{
    OpKind kind = (OpKind)use->touch->kind;
    FOR_EACH_BIT (page, use->pages) {
        uint64_t address = span_of(use->touch->address) + (page << SMALL_PAGE_SHIFT);
        ports_report_access(use->gpu->ports,
                            &(UmsimAccess){use->leaf->block, address, 1,
                                           page_in_block(&use->gpu->page_table.geometry, address),
                                           use->gpu->id, home, kind != OP_READ, 1,
                                           .kind = (UmsimRequestKind)kind});
    }
}

/* One of the pages, drawn at random, stands for all. That is right in the mean if they are evenly
 * spaced. */
static void count_in_page(const TouchUse *use, uint32_t count)
{
    PageTable *table = &use->gpu->page_table;
    uint32_t first = (uint32_t)__builtin_ctzll(use->pages);
    uint32_t draw = (uint32_t)hash_mix(use->touch->address ^ use->gpu->mmu.queue->progress);
    uint32_t from = first + hash_reduce(draw, g_bit_storage(use->pages) - first);
    uint64_t page = from + (uint64_t)__builtin_ctzll(use->pages >> from);
    uint64_t address = span_of(use->touch->address) + (page << SMALL_PAGE_SHIFT);
    page_accesses_add(table, use->leaf, page_in_block(&table->geometry, address), count);
}

ALWAYS_INLINE void count_accesses(GroupShared *shared, const TouchUse *use, UmsimProcessor home)
{
    Locality locality = home == use->gpu->id ? LOCALITY_LOCAL
                        : home == UMSIM_CPU  ? LOCALITY_HOST
                                             : LOCALITY_PEER;
    uint32_t count = touch_use_count(use, use->touch->accesses);
    shared->progress->accesses.by_locality[locality] += count;
    if (!shared->plan->is_kernel)
        return;
    use->gpu->sm_stats.accesses.by_locality[locality] += count;
    allocation_counts_at(shared->allocation_counts, use->leaf, use->touch->address)
        ->by_locality[locality] += count;
    if (use->gpu->spec->gpu_count > 1)
        count_in_page(use, count);
}

void group_use_touch(Group *group, uint32_t index, uint64_t time_ps)
{
    GroupShared *shared = group->shared;
    const Touch *touch = &group->cursor.step->touches[index];
    PageTable *table = &group->gpu->page_table;
    uint64_t *left = &group->pages_left[index];
    TouchUse use = {group->gpu,
                    shared->l2s,
                    touch,
                    page_table_leaf(table, touch->address),
                    0,
                    group->slice,
                    {0, WHOLE_SHARE},
                    shared->plan->tag,
                    shared->plan->pace.is_paced,
                    time_ps};
    for (uint64_t pages = *left; pages; pages -= use.pages) {
        Pte pte = 0;
        use.pages =
            pages_mapped_alike(use.leaf, &table->geometry, span_of(touch->address), pages, &pte);
        if (pte_permission(pte) < shared->permissions[touch->kind])
            continue;
        if (use.pages != touch->pages) {
            unsigned done = umsim_count_bits(touch->pages - *left);
            use.part =
                share_of(done, done + umsim_count_bits(use.pages), umsim_count_bits(touch->pages));
        }
        *left -= use.pages;
        set_access_bits(&use);
        if (G_UNLIKELY(group->gpu->ports->observer_count))
            report_pages(&use, pte_home(pte));
        count_accesses(shared, &use, pte_home(pte));
        traffic_add(&group->traffic, &use, pte_home(pte));
    }
}

bool group_use_touches(Group *group, uint64_t time_ps)
{
    for (; group->first_left < group->cursor.step->touch_count; group->first_left++) {
        if (group->pages_left[group->first_left])
            group_use_touch(group, group->first_left, time_ps);
        if (group->pages_left[group->first_left])
            return false;
    }
    return true;
}

/* A warp's wait for memory in the mean turn. */
static double turn_latency_ps(const Group *group)
{
    const Step *step = group->cursor.step;
    const Traffic *traffic = &group->traffic;
    double l1_ps = group->shared->plan->pace.is_paced || !step->load_count
                       ? 0
                       : (double)group->gpu->memory.l1_latency_ps;
    double missing =
        step->missing_turns[traffic->pairs_sectors] / ((double)WHOLE_TURN * step->turns);
    return MAX(l1_ps, missing * (double)traffic->load_latency_ps + (1 - missing) * l1_ps) +
           (double)traffic->atomic_latency_ps;
}

static uint64_t whole_ps(double time_ps)
{
    return (uint64_t)(int64_t)MIN(time_ps, (double)END_OF_TIME_PS);
}

static void count_stalls(Group *group, uint64_t resumed_ps, double memory_wait_ps)
{
    double *stall_ps = group->gpu->sm_stats.stall_ps, warps = group->cursor.step->warps;
    stall_ps[group->was_throttled ? STALL_THROTTLE : STALL_FAULT] +=
        warps * (double)(int64_t)(resumed_ps - group->slice_start_ps);
    stall_ps[group->traffic.is_remote ? STALL_LINK : STALL_LOCAL_MEMORY] += warps * memory_wait_ps;
    group->was_throttled = false;
}

/* The group's warps overlap one another, so the slice lasts as long as the slowest of three things:
 * its SM, the queues for memory, and one warp's own chain of waits and compute. */
void group_end_slice(Group *group, uint64_t time_ps)
{
    GroupShared *shared = group->shared;
    const Step *step = group->cursor.step;
    const Traffic *traffic = &group->traffic;
    uint64_t now_ps = shared->queue->now_ps;
    time_ps = MAX(time_ps, group->slice_start_ps);
    double turns = group->slice_turns, per_turn = 1.0 / step->turns,
           latency_ps = turn_latency_ps(group);
    double issue_ps = (double)(int64_t)step->issue_turns * shared->issue_ps * per_turn;
    double ps_per_ns = (double)(int64_t)shared->plan->pace.compute_ps_per_ns;
    double serial_ps = (double)(int64_t)step->serial_ns * ps_per_ns * per_turn;
    double overlapped_ps = (double)(int64_t)step->overlapped_ns * ps_per_ns * per_turn;
    double chain_ps = MAX(latency_ps, overlapped_ps) + serial_ps + issue_ps / MAX(step->waiters, 1);
    uint64_t served_ps =
        traffic_finish(traffic, &group->gpu->memory, shared->plan->pace.is_paced, time_ps);
    uint64_t issued_ps =
        resource_use(&group->sm->issue, now_ps, time_ps, whole_ps(turns * issue_ps));
    uint64_t end_ps =
        MAX(time_ps + whole_ps(turns * chain_ps), served_ps + whole_ps(latency_ps + serial_ps));
    if (traffic->remote_store_sectors) {
        uint64_t sent_ps = resource_queue(&group->sm->remote_stores, now_ps,
                                          traffic->remote_store_sectors * shared->store_sector_ps);
        end_ps = MAX(end_ps, sent_ps);
    }
    end_ps = MAX(end_ps, issued_ps);
    count_stalls(group, time_ps,
                 (double)(int64_t)(MAX(served_ps, time_ps) - time_ps) + turns * latency_ps);
    shared->turn_ps[group->gpu->id] =
        1 + whole_ps((double)(int64_t)(end_ps - group->slice_start_ps) / turns);
    shared->end_ps = MAX(shared->end_ps, traffic->landed_ps);
    shared->queue->progress++;
    group->turns_done += group->slice_turns;
    /* A kept step is followed by the next, which has left the simulating core's cache. */
    for (size_t offset = 0; offset < PREFETCHED_BYTES; offset += CORE_LINE_BYTES)
        __builtin_prefetch((const void *)((uintptr_t)step + step_bytes(step) + offset));
    event_schedule(shared->queue, &group->event, end_ps);
}

#include "models/hardware/groups/fault_queue.h"

#include "models/hardware/mmu/translation.h"

void fault_queues_init(FaultQueues *queues, Gpu *gpu, Random random)
{
    const MachineConfig *config = &gpu->spec->config;
    uint32_t count = (uint32_t)divide_up(config->gpu.sms, config->faults.sms_per_utlb);
    *queues = (FaultQueues){.gpu = gpu,
                            .config = config->faults,
                            .all = g_new0(FaultQueue, count),
                            .deck = g_new(uint32_t, count),
                            .count = count,
                            .random = random};
}

void fault_queues_clear(FaultQueues *queues)
{
    for (uint32_t i = 0; i < queues->count; i++)
        g_free(queues->all[i].room);
    g_free(queues->all);
    g_free(queues->deck);
}

/* The uTLBs, and the faults, that stand for some CTAs. A queue for as many uTLBs as a group has
 * CTAs would leave so few queues that batches became poor in pages. The third was fitted to the
 * detailed engine's batches. */
static uint32_t width_of(uint64_t ctas)
{
    return (uint32_t)divide_up(ctas, 3);
}

/* The CTAs that follow one another on an SM have different neighbours each time, so wide groups are
 * not tied to their SM's queue. They are dealt out evenly, in a new order for each round. */
FaultQueue *fault_queue_of(FaultQueues *queues, unsigned sm, const SummaryShape *shape)
{
    uint32_t width = width_of(shape->ctas_per_group), *deck = queues->deck;
    if (width == 1)
        return &queues->all[sm / queues->config.sms_per_utlb];
    uint32_t count = MAX(1, (queues->count + width / 2) / width);
    if (!queues->undealt || count != queues->deck_count) {
        queues->undealt = queues->deck_count = count;
        for (uint32_t i = 0; i < count; i++)
            deck[i] = i;
    }
    uint32_t *pick = deck + hash_reduce((uint32_t)random_next(&queues->random), queues->undealt);
    FaultQueue *queue = &queues->all[*pick];
    *pick = deck[--queues->undealt];
    return queue;
}

ALWAYS_INLINE FaultEntry entry_of(const GroupFault *fault, uint64_t time_ps)
{
    return (FaultEntry){fault->address, time_ps, fault->launch, fault->utlb, fault->needed};
}

static uint32_t faults_with_room(const FaultQueues *queues, const FaultQueue *queue)
{
    return (uint32_t)MIN(queue->fault_count, queues->config.per_utlb * queue->width);
}

static void make_room(FaultQueue *queue, uint32_t count)
{
    GroupFault *old = queue->room;
    if (2 * count > queue->capacity) {
        queue->capacity = 4 * count;
        queue->room = g_new(GroupFault, queue->capacity);
    }
    if (queue->fault_count)
        memmove(queue->room, queue->faults, queue->fault_count * sizeof(GroupFault));
    queue->faults = queue->room;
    if (old != queue->room)
        g_free(old);
}

/* Returns where the caller must write that many more faults of the group. */
static GroupFault *append_faults(FaultQueues *queues, const Group *group, uint32_t count)
{
    FaultQueue *queue = group->queue;
    if (!fault_queue_is_locked(queues, queue))
        queue->accesses_left = (int64_t)queues->config.lock_window;
    if (!queue->fault_count) {
        queue->width = width_of(group->cursor.step->ctas);
        queues->used = MAX(queues->used, (uint32_t)(queue - queues->all) + 1);
    }
    if ((size_t)(queue->faults - queue->room) + queue->fault_count + count > queue->capacity)
        make_room(queue, queue->fault_count + count);
    queue->fault_count += count;
    return queue->faults + queue->fault_count - count;
}

/* A page that the CTA has a fault on already only gets more entries. Returns those pages. */
static uint64_t join_faults(const FaultQueues *queues, Strand *strand, Visit visit,
                            uint64_t time_ps)
{
    const Group *group = strand->group;
    FaultQueue *queue = group->queue;
    uint64_t joined = 0, most = MIN(queues->config.per_page, UINT8_MAX);
    uint32_t own_bit = 1U << (strand - group->strands);
    for (uint32_t i = 0; i < queue->fault_count; i++) {
        GroupFault *fault = &queue->faults[i];
        if (fault->group != group || fault->touch != visit.touch ||
            !(visit.pages >> page_in_span(fault->address) & 1))
            continue;
        unsigned more = (unsigned)MIN(visit.lines, most - fault->entries);
        fault->entries += (uint8_t)more;
        if (more && i < queue->raised)
            fault_buffer_raise(&queues->gpu->fault_buffer, entry_of(fault, time_ps), more);
        strand->pending += !(fault->strands & own_bit);
        fault->strands |= own_bit;
        joined |= UINT64_C(1) << page_in_span(fault->address);
    }
    return joined;
}

void fault_queue_add(FaultQueues *queues, Strand *strand, Visit visit, uint64_t time_ps)
{
    if (visit.flags & VISIT_RETURNS)
        visit.pages -= join_faults(queues, strand, visit, time_ps);
    if (!visit.pages)
        return;
    Group *group = strand->group;
    const Touch *touch = &group->cursor.step->touches[visit.touch];
    uint64_t span = span_of(touch->address);
    const PageLeaf *leaf = page_table_leaf(&queues->gpu->page_table, span);
    uint32_t copies = width_of(visit.ctas), count = copies * count_pages(visit.pages);
    uint32_t strands = 1U << (strand - group->strands);
    LaunchTag launch = group->shared->plan->tag;
    uint16_t utlb = (uint16_t)(group->queue - queues->all);
    uint8_t needed = (uint8_t)group->shared->permissions[touch->kind];
    uint8_t entries = (uint8_t)MIN(visit.lines, queues->config.per_page);
    GroupFault *added = append_faults(queues, group, count);
    strand->pending += count;
    FOR_EACH_BIT (page, visit.pages)
        for (const GroupFault *end = added + copies; added != end; added++)
            *added = (GroupFault){span + (page << SMALL_PAGE_SHIFT),
                                  leaf,
                                  group,
                                  visit.touch,
                                  strands,
                                  launch,
                                  utlb,
                                  needed,
                                  entries};
}

/* When a lookup has missed every TLB, and its walk has found nothing. */
static uint64_t report_time_ps(const FaultQueues *queues, const FaultQueue *queue, uint64_t time_ps)
{
    const GroupFault *fault = &queue->faults[queue->raised];
    return translate_to_fault(&queues->gpu->mmu, &fault->group->sm->tlbs, fault->address, time_ps);
}

/* A CTA's faults reach the buffer together, and those of a queue's CTAs lie interleaved in it. */
void fault_queues_raise_new(FaultQueues *queues, FaultQueue *first, const FaultQueue *end,
                            uint64_t time_ps)
{
    bool has_walked = false;
    for (FaultQueue *queue = first; queue < end; queue++) {
        uint32_t count = faults_with_room(queues, queue);
        if (queue->raised >= count)
            continue;
        time_ps = has_walked ? time_ps : report_time_ps(queues, queue, time_ps);
        has_walked = true;
        FaultWriter writer = fault_writer_begin(&queues->gpu->fault_buffer, time_ps);
        const GroupFault *faults = queue->faults;
        for (uint32_t width = queue->width, lane = queue->raised, lanes = MIN(count, lane + width);
             lane < lanes; lane++)
            for (uint32_t i = lane; i < count; i += width)
                fault_writer_raise(&writer, entry_of(&faults[i], 0), faults[i].entries);
        fault_writer_end(&writer, &queues->gpu->fault_buffer);
        queue->raised = count;
    }
}

static bool is_mapped(const GroupFault *fault, const PageGeometry *geometry)
{
    return pte_permission(leaf_pte(fault->leaf, geometry, fault->address)) >= fault->needed;
}

/* Serves the fault, and those after it that differ only in their page and are mapped too. Returns
 * the last of them. */
static GroupFault *serve(GroupFault *fault, const GroupFault *end, const PageGeometry *geometry,
                         StrandLine *woken, uint64_t time_ps)
{
    Group *group = fault->group;
    GroupFault *last = fault;
    uint64_t pages = UINT64_C(1) << page_in_span(fault->address);
    while (last + 1 < end && last[1].group == group && last[1].touch == fault->touch &&
           last[1].strands == fault->strands && is_mapped(last + 1, geometry))
        pages |= UINT64_C(1) << page_in_span((++last)->address);
    group->shared->queue->progress += (uint64_t)(last - fault) + 1;
    if (group->pages_left[fault->touch] & pages)
        group_use_touch(group, fault->touch, MAX(time_ps, group->slice_start_ps));
    FOR_EACH_BIT (index, fault->strands) {
        Strand *strand = &group->strands[index];
        strand->pending -= (uint32_t)(last - fault) + 1;
        if (!strand->pending && strand->awaits_faults)
            strand_line_push(woken, strand);
    }
    return last;
}

/* Faults that had no room are tried in order, until one still has none. */
static void retry(FaultQueues *queues, FaultQueue *queue, StrandLine *woken, uint64_t time_ps)
{
    const PageGeometry geometry = queues->gpu->page_table.geometry;
    GroupFault *first = queue->faults, *fault = first, *end = first + queue->fault_count;
    GroupFault *kept = first, *full = first + faults_with_room(queues, queue);
    for (; fault < end; fault++)
        if (is_mapped(fault, &geometry))
            fault = serve(fault, end, &geometry, woken, time_ps);
        else if (kept == full)
            break;
        else if (kept++ != fault)
            kept[-1] = *fault;
    queue->raised = (uint32_t)(kept - first);
    queue->fault_count -= (uint32_t)(fault - kept);
    /* Those that were not tried may be very many, so the kept ones move up to them. */
    if (fault != end && fault != kept)
        queue->faults = memmove(fault - queue->raised, first, queue->raised * sizeof *fault);
    queue->accesses_left = (int64_t)queues->config.lock_window;
}

/* The queues take turns, and a different one leads each time. Each starts anywhere among its
 * faults, and one that stands for several uTLBs strides over them, to pass from one's to the
 * next's. */
static void raise_again(FaultQueues *queues, uint64_t time_ps)
{
    const uint32_t prime = 1000003;
    FaultQueue *first = queues->all, *end = first + queues->used;
    uint32_t rounds = 0;
    for (FaultQueue *queue = first; queue < end; queue++) {
        rounds = MAX(rounds, queue->raised);
        queue->next = hash_reduce((uint32_t)random_next(&queues->random), queue->raised);
        queue->stride = queue->width > 1 && queue->raised ? prime % queue->raised : 1;
    }
    queues->first_to_retry =
        queues->first_to_retry + 1 < queues->used ? queues->first_to_retry + 1 : 0;
    FaultQueue *queue = first + queues->first_to_retry;
    FaultWriter writer = fault_writer_begin(&queues->gpu->fault_buffer, time_ps);
    for (uint32_t round = 0; round < rounds && writer.put < writer.full; round++)
        for (size_t left = (size_t)(end - first); left;
             left--, queue = queue + 1 < end ? queue + 1 : first) {
            if (round >= queue->raised)
                continue;
            const GroupFault *fault = &queue->faults[queue->next];
            uint32_t next = queue->next + queue->stride;
            queue->next = next < queue->raised ? next : next - queue->raised;
            fault_writer_raise(&writer, entry_of(fault, 0), fault->entries);
        }
    fault_writer_end(&writer, &queues->gpu->fault_buffer);
}

void fault_queues_retry(FaultQueues *queues, StrandLine *woken, uint64_t time_ps)
{
    fault_buffer_withdraw(&queues->gpu->fault_buffer, time_ps);
    for (FaultQueue *queue = queues->all; queue < queues->all + queues->used; queue++)
        if (queue->fault_count)
            retry(queues, queue, woken, time_ps);
    raise_again(queues, time_ps);
}

void fault_queues_mark_throttled(const FaultQueues *queues, const FaultEntry *entry)
{
    const FaultQueue *queue = &queues->all[entry->utlb];
    for (uint32_t i = 0; i < queue->fault_count; i++)
        if (queue->faults[i].address == entry->address)
            queue->faults[i].group->was_throttled = true;
}

void fault_queues_describe(const FaultQueues *queues, GString *text)
{
    if (queues->used)
        g_string_append_printf(text, "; gpu%u waits for page 0x%" PRIx64,
                               gpu_number(queues->gpu->id),
                               queues->all[queues->used - 1].faults->address);
}

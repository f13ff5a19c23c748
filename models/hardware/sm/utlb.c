#include "models/hardware/sm/utlb.h"

#include "models/hardware/mmu/translation.h"

#include <string.h>

void utlbs_init(UtlbGroup *group, Sm *sms, Random random)
{
    Gpu *gpu = sms->gpu;
    const MachineConfig *config = &gpu->spec->config;
    const PageGeometry *geometry = &gpu->spec->geometry;
    *group = (UtlbGroup){.gpu = gpu,
                         .config = config->faults,
                         .fault_shift =
                             CLAMP(geometry->fixed_shift, SMALL_PAGE_SHIFT, geometry->page_shift),
                         .count = (uint32_t)divide_up(config->gpu.sms, config->faults.sms_per_utlb),
                         .random = random};
    group->utlbs = g_new(Utlb, group->count);
    uint32_t mask = (uint32_t)mask_for(4 * config->faults.per_utlb);
    for (unsigned i = 0; i < group->count; i++)
        group->utlbs[i] = (Utlb){.group = group,
                                 .faults = g_new(PendingFault, config->faults.per_utlb),
                                 .positions = g_new0(uint16_t, mask + 1),
                                 .position_mask = mask};
    for (unsigned sm = 0; sm < config->gpu.sms; sm++)
        sms[sm].utlb = &group->utlbs[sm / config->faults.sms_per_utlb];
    pool_init(&group->accesses, sizeof(FaultedAccess));
    pool_init(&group->pieces, sizeof(FaultedPiece));
}

void utlbs_clear(UtlbGroup *group)
{
    for (unsigned i = 0; i < group->count; i++) {
        g_free(group->utlbs[i].faults);
        g_free(group->utlbs[i].positions);
    }
    g_free(group->utlbs);
    pool_clear(&group->accesses);
    pool_clear(&group->pieces);
}

static void queue_push(PieceQueue *queue, FaultedPiece *piece)
{
    piece->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = piece;
    queue->last = piece;
}

ALWAYS_INLINE void raise_fault(const UtlbGroup *group, const Utlb *utlb, PendingFault *fault,
                               uint64_t count, uint64_t time_ps)
{
    FaultEntry entry = {fault->page, time_ps, fault->launch, (uint16_t)(utlb - group->utlbs),
                        (uint8_t)fault->needed};
    fault->is_reported = true;
    fault_buffer_raise(&group->gpu->fault_buffer, entry, count);
}

/* Where the page's position is kept, or would be. */
ALWAYS_INLINE uint16_t *position_of(const Utlb *utlb, uint64_t page)
{
    for (uint32_t slot = hash_quick(page >> SMALL_PAGE_SHIFT) >> 16;; slot++) {
        uint16_t *position = &utlb->positions[slot & utlb->position_mask];
        if (!*position || utlb->faults[*position - 1].page == page)
            return position;
    }
}

/* The fault that the piece waits for, new if need be; null if there is no room for another. */
ALWAYS_INLINE PendingFault *fault_for(const UtlbGroup *group, Utlb *utlb, const FaultedPiece *piece)
{
    uint64_t page = piece->address >> group->fault_shift << group->fault_shift;
    uint16_t *position = position_of(utlb, page);
    if (!*position) {
        if (utlb->fault_count == group->config.per_utlb)
            return NULL;
        utlb->faults[utlb->fault_count++] =
            (PendingFault){.page = page,
                           .leaf = page_table_leaf(&group->gpu->page_table, page),
                           .launch = piece->access->warp->cta->shared->launch};
        *position = (uint16_t)utlb->fault_count;
    }
    return &utlb->faults[*position - 1];
}

static uint32_t lines_of(const FaultedPiece *piece)
{
    return (uint32_t)divide_up(piece->bytes, LINE_BYTES);
}

/* Every line that is asked for reports the page anew, so batches are mostly duplicates. */
static uint64_t entries_of(const UtlbGroup *group, const PendingFault *fault)
{
    return MIN(fault->lines, group->config.per_page);
}

static int64_t lock_window(const UtlbGroup *group)
{
    return group->config.locks_utlb ? (int64_t)group->config.lock_window : INT64_MAX;
}

void utlb_add_fault(Sm *sm, FaultedPiece *piece, uint64_t time_ps)
{
    Utlb *utlb = sm->utlb;
    const UtlbGroup *group = utlb->group;
    if (!utlb->fault_count)
        utlb->accesses_left = lock_window(group);
    PendingFault *fault = fault_for(group, utlb, piece);
    queue_push(fault ? &fault->waiting : &utlb->overflow, piece);
    if (!fault)
        return;
    bool is_stronger = piece->needed > fault->needed;
    uint64_t reported = entries_of(group, fault);
    fault->lines += lines_of(piece);
    fault->needed = MAX(fault->needed, piece->needed);
    uint64_t count = MAX(entries_of(group, fault) - reported, is_stronger);
    if (!count)
        return;
    if (is_stronger) {
        uint64_t found_ps = translate_to_fault(&sm->gpu->mmu, &sm->tlbs, piece->address, time_ps);
        fault->walk_ns = (uint32_t)MIN(ps_to_ns(found_ps - time_ps), UINT32_MAX);
        time_ps = found_ps;
    }
    raise_fault(group, utlb, fault, count, time_ps);
    gpu_signal_faults(sm->gpu);
}

/* Waiting pieces and their warps have left the simulating core's cache. */
ALWAYS_INLINE void core_prefetch_piece(const FaultedPiece *piece)
{
    if (piece) {
        __builtin_prefetch(piece->next);
        __builtin_prefetch(&piece->access->warp->cta);
        __builtin_prefetch(&piece->access->warp->state);
    }
}

static void complete_pieces(PendingFault *fault, Permission granted, uint64_t time_ps)
{
    FaultedPiece *piece = g_steal_pointer(&fault->waiting.first);
    for (FaultedPiece *next = NULL; piece; piece = next) {
        next = piece->next;
        core_prefetch_piece(next);
        fault->lines -= piece->needed <= granted ? lines_of(piece) : 0;
        if (piece->needed <= granted)
            warp_complete_piece(piece, fault->leaf, fault->throttled ? STALL_THROTTLE : STALL_FAULT,
                                time_ps);
        else
            queue_push(&fault->waiting, piece);
    }
}

/* Completes the queued pieces that are mapped by now, and makes faults of the others, until one
 * finds no room. */
static void drain_overflow(const UtlbGroup *group, Utlb *utlb, uint64_t time_ps)
{
    PageTable *table = &group->gpu->page_table;
    for (FaultedPiece *piece; (piece = utlb->overflow.first);) {
        PageLeaf *leaf = page_table_leaf(table, piece->address);
        bool mapped =
            pte_permission(leaf_pte(leaf, &table->geometry, piece->address)) >= piece->needed;
        PendingFault *fault = mapped ? NULL : fault_for(group, utlb, piece);
        if (!mapped && !fault)
            return;
        utlb->overflow.first = piece->next;
        core_prefetch_piece(piece->next);
        if (mapped) {
            warp_complete_piece(piece, leaf, STALL_FAULT, time_ps);
        } else {
            queue_push(&fault->waiting, piece);
            fault->lines += lines_of(piece);
            fault->needed = MAX(fault->needed, piece->needed);
        }
    }
}

static void resume_stalled_warps(const UtlbGroup *group, Utlb *utlb, uint64_t time_ps)
{
    utlb->accesses_left = lock_window(group);
    for (int64_t room = utlb->fault_count ? utlb->accesses_left : INT64_MAX;
         room > 0 && utlb->first_stalled;) {
        Warp *warp = CONTAINER_OF(utlb->first_stalled, Warp, event);
        utlb->first_stalled = warp->event.next;
        room -= warp->width;
        warp_resume_stalled(warp, time_ps);
    }
}

static void retry(const UtlbGroup *group, Utlb *utlb, uint64_t time_ps)
{
    const PageGeometry *geometry = &group->gpu->page_table.geometry;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < utlb->fault_count; i++) {
        PendingFault *fault = &utlb->faults[i];
        Permission granted = pte_permission(leaf_pte(fault->leaf, geometry, fault->page));
        if (granted != PERMIT_NONE) {
            if (i + 2 < utlb->fault_count) {
                __builtin_prefetch(fault[2].waiting.first);
                core_prefetch_piece(fault[1].waiting.first);
            }
            complete_pieces(fault, granted, time_ps);
        }
        if (fault->waiting.first && kept++ != i)
            utlb->faults[kept - 1] = *fault;
    }
    if (kept != utlb->fault_count) {
        utlb->fault_count = kept;
        memset(utlb->positions, 0, (utlb->position_mask + 1) * sizeof(uint16_t));
        for (uint32_t i = 0; i < kept; i++)
            *position_of(utlb, utlb->faults[i].page) = (uint16_t)(i + 1);
    }
    drain_overflow(group, utlb, time_ps);
    resume_stalled_warps(group, utlb, time_ps);
}

/* The uTLBs take turns, and a different one leads each time, so that none is starved. Each starts
 * anywhere among its faults, since warps do not retry in the order in which they first came. */
static void raise_again(UtlbGroup *group, uint32_t most_faults, uint64_t entries, uint64_t time_ps)
{
    FaultBuffer *buffer = &group->gpu->fault_buffer;
    if (++group->first_to_retry >= group->count)
        group->first_to_retry = 0;
    uint64_t raised_before = buffer->stats.raised;
    for (uint32_t turn = 0; turn < most_faults && (!turn || fault_buffer_room(buffer)); turn++)
        for (uint32_t i = 0, index = group->first_to_retry; i < group->count; i++) {
            Utlb *utlb = &group->utlbs[index];
            index = index + 1 == group->count ? 0 : index + 1;
            if (turn >= utlb->fault_count)
                continue;
            if (!turn)
                utlb->next_to_raise = (uint32_t)random_below(&group->random, utlb->fault_count);
            else if (++utlb->next_to_raise == utlb->fault_count)
                utlb->next_to_raise = 0;
            PendingFault *fault = &utlb->faults[utlb->next_to_raise];
            raise_fault(group, utlb, fault, entries_of(group, fault), time_ps);
        }
    /* The turns that were skipped would have found the buffer full. */
    fault_buffer_overflow(buffer, entries - (buffer->stats.raised - raised_before));
}

void utlbs_replay_faults(UtlbGroup *group, uint64_t time_ps)
{
    Gpu *gpu = group->gpu;
    /* Entries not yet written belong to accesses that are about to try again anyway. */
    if (fault_buffer_withdraw(&gpu->fault_buffer, time_ps))
        host_mmu_cancel_walks(gpu->mmu.host, gpu->id, time_ps);
    uint32_t most_faults = 0;
    uint64_t entries = 0;
    for (Utlb *utlb = group->utlbs; utlb < group->utlbs + group->count; utlb++) {
        retry(group, utlb, time_ps);
        most_faults = MAX(most_faults, utlb->fault_count);
        for (uint32_t i = 0; i < utlb->fault_count; i++)
            entries += entries_of(group, &utlb->faults[i]);
    }
    raise_again(group, most_faults, entries, time_ps);
    gpu_signal_faults(gpu);
}

void utlbs_answer_fault(UtlbGroup *group, AddressRange served, uint64_t time_ps)
{
    for (Utlb *utlb = group->utlbs; utlb < group->utlbs + group->count; utlb++) {
        if (utlb->fault_count)
            retry(group, utlb, time_ps);
        for (PendingFault *fault = utlb->faults; fault < utlb->faults + utlb->fault_count; fault++)
            if (!fault->is_reported || fault->page - served.address < served.bytes) {
                raise_fault(group, utlb, fault, 1, time_ps);
                gpu_signal_faults(group->gpu);
            }
    }
}

void utlbs_find_fault(const UtlbGroup *group, const FaultEntry *entry, FaultSource *source)
{
    const Utlb *utlb = &group->utlbs[entry->utlb];
    uint16_t position = *position_of(utlb, entry->address);
    if (!position)
        return;
    const PendingFault *fault = &utlb->faults[position - 1];
    const FaultedAccess *first = fault->waiting.first->access;
    *source = (FaultSource){warp_origin(first->warp, first->pc, first->kind), first->issue_ps,
                            fault->walk_ns * PS_PER_NS};
}

void utlbs_mark_throttled(UtlbGroup *group, const FaultEntry *entry)
{
    const Utlb *utlb = &group->utlbs[entry->utlb];
    uint16_t position = *position_of(utlb, entry->address);
    if (position)
        utlb->faults[position - 1].throttled = true;
}

void utlbs_describe_faults(const UtlbGroup *group, GString *text)
{
    const unsigned most_named = 3;
    for (unsigned i = 0, named = 0; i < group->count && named < most_named; i++)
        if (group->utlbs[i].fault_count) {
            g_string_append_printf(text, "; gpu%u waits for page 0x%" PRIx64,
                                   gpu_number(group->gpu->id), group->utlbs[i].faults[0].page);
            named++;
        }
}

#include "models/hardware/sm/utlb.h"

#include "models/hardware/mmu/translation.h"
#include "models/hardware/sm/warp.h"

#include <string.h>

void fault_unit_init(Gpu *gpu)
{
    const MachineConfig *config = &gpu->machine->config;
    FaultUnit *unit = &gpu->faults;
    unit->micro_tlb_count = (uint32_t)divide_up(config->gpu.sms, config->faults.sms_per_micro_tlb);
    unit->micro_tlbs = g_new0(MicroTlb, unit->micro_tlb_count);
    uint32_t mask = (uint32_t)mask_for(4 * config->faults.per_micro_tlb);
    for (unsigned i = 0; i < unit->micro_tlb_count; i++)
        unit->micro_tlbs[i] =
            (MicroTlb){.faults = g_new(PendingFault, config->faults.per_micro_tlb),
                       .positions = g_new0(uint16_t, mask + 1),
                       .position_mask = mask};
    for (unsigned sm = 0; sm < config->gpu.sms; sm++)
        gpu->sms[sm].micro_tlb = &unit->micro_tlbs[sm / config->faults.sms_per_micro_tlb];
    unit->random.state = gpu->id;
    unit->buffer = fault_buffer_new(config->faults.buffer_entries, config->faults.write_gap_ps);
}

void fault_unit_clear(FaultUnit *unit)
{
    for (unsigned i = 0; i < unit->micro_tlb_count; i++) {
        g_free(unit->micro_tlbs[i].faults);
        g_free(unit->micro_tlbs[i].positions);
    }
    g_free(unit->micro_tlbs);
    g_free(unit->buffer.bursts);
}

static void queue_push(PieceQueue *queue, PendingPiece *piece)
{
    piece->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = piece;
    queue->last = piece;
}

ALWAYS_INLINE void write_entries(Gpu *gpu, const MicroTlb *micro_tlb, const PendingFault *fault,
                                 uint64_t count, uint64_t time_ps)
{
    FaultUnit *unit = &gpu->faults;
    uint64_t fitting = MIN(count, fault_buffer_room(&unit->buffer));
    gpu->stats.faults_raised += count;
    gpu->stats.faults_overflowed += count - fitting;
    if (fitting)
        fault_buffer_write(&unit->buffer,
                           (FaultEntry){fault->page, time_ps,
                                        (uint32_t)(micro_tlb - unit->micro_tlbs), fault->needed},
                           fitting);
}

static void interrupt_if_faults(Gpu *gpu)
{
    const DriverHooks *hooks = &gpu->machine->hooks;
    if (!fault_buffer_is_empty(&gpu->faults.buffer))
        hooks->interrupt(hooks->driver, gpu->id, fault_buffer_peek(&gpu->faults.buffer).arrival_ps);
}

/* Where the page's position is kept, or would be. */
ALWAYS_INLINE uint16_t *position_of(const MicroTlb *micro_tlb, uint64_t page)
{
    for (uint32_t slot = hash_quick(page >> SMALL_PAGE_SHIFT) >> 16;; slot++) {
        uint16_t *position = &micro_tlb->positions[slot & micro_tlb->position_mask];
        if (!*position || micro_tlb->faults[*position - 1].page == page)
            return position;
    }
}

/* The fault that the piece waits for, new if need be; null if there is no room for another. */
ALWAYS_INLINE PendingFault *fault_for(Gpu *gpu, MicroTlb *micro_tlb, const PendingPiece *piece)
{
    const Machine *machine = gpu->machine;
    const PageGeometry *geometry = &machine->geometry;
    unsigned shift = CLAMP(geometry->fixed_shift, SMALL_PAGE_SHIFT, geometry->page_shift);
    uint64_t page = piece->address >> shift << shift;
    uint16_t *position = position_of(micro_tlb, page);
    if (!*position) {
        if (micro_tlb->fault_count == machine->config.faults.per_micro_tlb)
            return NULL;
        micro_tlb->faults[micro_tlb->fault_count++] =
            (PendingFault){.page = page, .leaf = gpu_leaf(gpu, page)};
        *position = (uint16_t)micro_tlb->fault_count;
    }
    return &micro_tlb->faults[*position - 1];
}

static uint32_t lines_of(const PendingPiece *piece)
{
    return (uint32_t)divide_up(piece->bytes, LINE_BYTES);
}

/* Every line that is asked for reports the page anew, so batches are mostly duplicates. */
static uint64_t entries_of(const Gpu *gpu, const PendingFault *fault)
{
    return MIN(fault->lines, gpu->machine->config.faults.per_page);
}

void fault_unit_add(Sm *sm, PendingPiece *piece, uint64_t time_ps)
{
    Gpu *gpu = sm->gpu;
    PendingFault *fault = fault_for(gpu, sm->micro_tlb, piece);
    queue_push(fault ? &fault->waiting : &sm->micro_tlb->overflow, piece);
    if (!fault)
        return;
    bool is_stronger = piece->needed > fault->needed;
    uint64_t reported = entries_of(gpu, fault);
    fault->lines += lines_of(piece);
    fault->needed = MAX(fault->needed, piece->needed);
    uint64_t count = MAX(entries_of(gpu, fault) - reported, is_stronger);
    if (!count)
        return;
    write_entries(gpu, sm->micro_tlb, fault, count,
                  is_stronger ? translate_in_vain(sm, piece->address, time_ps) : time_ps);
    interrupt_if_faults(gpu);
}

/* Waiting pieces and their warps have left the simulating core's cache. */
ALWAYS_INLINE void expect_piece(const PendingPiece *piece)
{
    if (piece) {
        __builtin_prefetch(piece->next);
        __builtin_prefetch(&piece->access->warp->cta);
        __builtin_prefetch(&piece->access->warp->state);
    }
}

static void complete_pieces(PendingFault *fault, Permission granted, uint64_t time_ps)
{
    PendingPiece *piece = g_steal_pointer(&fault->waiting.first);
    for (PendingPiece *next = NULL; piece; piece = next) {
        next = piece->next;
        expect_piece(next);
        fault->lines -= piece->needed <= granted ? lines_of(piece) : 0;
        if (piece->needed <= granted)
            warp_complete_piece(piece, fault->leaf, fault->throttled ? STALL_THROTTLE : STALL_FAULT,
                                time_ps);
        else
            queue_push(&fault->waiting, piece);
    }
}

static void drain_overflow(Gpu *gpu, MicroTlb *micro_tlb, uint64_t time_ps)
{
    Machine *machine = gpu->machine;
    for (PendingPiece *piece; (piece = micro_tlb->overflow.first);) {
        PageLeaf *leaf = gpu_leaf(gpu, piece->address);
        bool mapped = entry_permission(leaf_entry(machine, leaf, piece->address)) >= piece->needed;
        PendingFault *fault = mapped ? NULL : fault_for(gpu, micro_tlb, piece);
        if (!mapped && !fault)
            return;
        micro_tlb->overflow.first = piece->next;
        expect_piece(piece->next);
        if (mapped) {
            warp_complete_piece(piece, leaf, STALL_FAULT, time_ps);
        } else {
            queue_push(&fault->waiting, piece);
            fault->lines += lines_of(piece);
            fault->needed = MAX(fault->needed, piece->needed);
        }
    }
}

static void retry_micro_tlb(Gpu *gpu, MicroTlb *micro_tlb, uint64_t time_ps)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < micro_tlb->fault_count; i++) {
        PendingFault *fault = &micro_tlb->faults[i];
        Permission granted = entry_permission(leaf_entry(gpu->machine, fault->leaf, fault->page));
        if (granted != PERMIT_NONE) {
            if (i + 2 < micro_tlb->fault_count) {
                __builtin_prefetch(fault[2].waiting.first);
                expect_piece(fault[1].waiting.first);
            }
            complete_pieces(fault, granted, time_ps);
        }
        if (fault->waiting.first && kept++ != i)
            micro_tlb->faults[kept - 1] = *fault;
    }
    if (kept != micro_tlb->fault_count) {
        micro_tlb->fault_count = kept;
        memset(micro_tlb->positions, 0, (micro_tlb->position_mask + 1) * sizeof(uint16_t));
        for (uint32_t i = 0; i < kept; i++)
            *position_of(micro_tlb, micro_tlb->faults[i].page) = (uint16_t)(i + 1);
    }
    drain_overflow(gpu, micro_tlb, time_ps);
}

/* The micro-TLBs take turns, and a different one leads each time, so that none is starved. Each
 * starts anywhere among its faults, since warps do not retry in the order in which they first came.
 */
static void raise_again(Gpu *gpu, uint32_t most_faults, uint64_t entries, uint64_t time_ps)
{
    FaultUnit *unit = &gpu->faults;
    if (++unit->first_to_replay >= unit->micro_tlb_count)
        unit->first_to_replay = 0;
    uint64_t raised_before = gpu->stats.faults_raised;
    for (uint32_t turn = 0; turn < most_faults && (!turn || fault_buffer_room(&unit->buffer));
         turn++)
        for (uint32_t i = 0, index = unit->first_to_replay; i < unit->micro_tlb_count; i++) {
            MicroTlb *micro_tlb = &unit->micro_tlbs[index];
            index = index + 1 == unit->micro_tlb_count ? 0 : index + 1;
            if (turn >= micro_tlb->fault_count)
                continue;
            if (!turn)
                micro_tlb->next_to_raise =
                    (uint32_t)random_below(&unit->random, micro_tlb->fault_count);
            else if (++micro_tlb->next_to_raise == micro_tlb->fault_count)
                micro_tlb->next_to_raise = 0;
            const PendingFault *fault = &micro_tlb->faults[micro_tlb->next_to_raise];
            write_entries(gpu, micro_tlb, fault, entries_of(gpu, fault), time_ps);
        }
    /* The turns that were skipped would have found the buffer full. */
    uint64_t lost = entries - (gpu->stats.faults_raised - raised_before);
    gpu->stats.faults_raised += lost;
    gpu->stats.faults_overflowed += lost;
}

void fault_unit_replay(Gpu *gpu, uint64_t time_ps)
{
    FaultUnit *unit = &gpu->faults;
    /* Entries not yet written belong to accesses that are about to try again anyway. */
    if (fault_buffer_withdraw(&unit->buffer, time_ps))
        translation_cancel_host_walks(gpu->machine, time_ps);
    uint32_t most_faults = 0;
    uint64_t entries = 0;
    for (MicroTlb *micro_tlb = unit->micro_tlbs;
         micro_tlb < unit->micro_tlbs + unit->micro_tlb_count; micro_tlb++) {
        retry_micro_tlb(gpu, micro_tlb, time_ps);
        most_faults = MAX(most_faults, micro_tlb->fault_count);
        for (uint32_t i = 0; i < micro_tlb->fault_count; i++)
            entries += entries_of(gpu, &micro_tlb->faults[i]);
    }
    raise_again(gpu, most_faults, entries, time_ps);
    interrupt_if_faults(gpu);
}

void fault_unit_mark_throttled(Gpu *gpu, const FaultEntry *entry)
{
    const MicroTlb *micro_tlb = &gpu->faults.micro_tlbs[entry->micro_tlb];
    uint16_t position = *position_of(micro_tlb, entry->address);
    if (position)
        micro_tlb->faults[position - 1].throttled = true;
}

void fault_unit_describe(const Gpu *gpu, GString *text)
{
    const unsigned most_named = 3;
    for (unsigned i = 0, named = 0; i < gpu->faults.micro_tlb_count && named < most_named; i++)
        if (gpu->faults.micro_tlbs[i].fault_count) {
            g_string_append_printf(text, "; gpu%u waits for page 0x%" PRIx64,
                                   gpu->id - UMSIM_GPU(0),
                                   gpu->faults.micro_tlbs[i].faults[0].page);
            named++;
        }
}

#include "capture/record/bodies.h"

#include "capture/record/allocations.h"
#include "capture/record/durations.h"
#include "capture/record/ordering.h"
#include "capture/warp_ops.h"
#include "traces/import/regrouper.h"
#include "traces/import/warp_events.h"

#include <string.h>

#define REGROUPING_BYTES (96 * MIB)
#define OVERWRITTEN "the capture's buffer was overwritten"

enum { RECENT_ALLOCATIONS = 4 };

/* The launches that one context has under way. */
typedef struct {
    GPtrArray *kernels;
    guint ended;
    Regrouper *regrouper;
    BodyPacker *packer;
    WarpKey packed; /* the warp that the packer is at */
    RecordedAllocation *recent[RECENT_ALLOCATIONS];
    unsigned lookups;
} Batch;

void batch_free(void *data)
{
    Batch *batch = data;
    g_ptr_array_unref(batch->kernels);
    regrouper_free(batch->regrouper);
    g_clear_pointer(&batch->packer, body_packer_free);
    g_free(batch);
}

static Batch *batch_of(const Recording *recording, const Message *message)
{
    return g_hash_table_lookup(recording->batches, GSIZE_TO_POINTER(message->context));
}

void bodies_add_launch(Recording *recording, Received received)
{
    const Message *message = received.message;
    size_t offset = 0;
    char *signature =
        launch_signature(received_text(received, &offset), message->launch.shape, message->device);
    if (!recording->first_launch_us)
        recording->first_launch_us = g_get_monotonic_time();
    gsize occurrence = GPOINTER_TO_SIZE(g_hash_table_lookup(recording->occurrences, signature));
    g_hash_table_replace(recording->occurrences, signature, GSIZE_TO_POINTER(occurrence + 1));
    if (!message->launch.is_recorded)
        return;
    const char *function = received_text(received, &offset),
               *ranges = received_text(received, &offset);
    g_autofree char *name =
        *ranges ? g_strdup_printf("%s [%s]", function, ranges) : g_strdup(function);
    TraceItem item = trace_item(ITEM_KERNEL);
    item.name = name;
    item.launch.registers = message->launch.registers;
    item.launch.shared_bytes = message->launch.shared_bytes;
    memcpy(item.launch.grid, message->launch.shape.grid, sizeof item.launch.grid);
    memcpy(item.launch.block, message->launch.shape.block, sizeof item.launch.block);
    RecordedKernel kernel = {.item = ordering_add(recording, item, message),
                             .occurrence = occurrence,
                             .pc = message->launch.pc,
                             .device = message->device};
    if (kernel.item == NO_ITEM)
        return;
    if (!batch_of(recording, message)) {
        Batch batch = {.packed.cta = NO_CTA,
                       .kernels = g_ptr_array_new(),
                       .regrouper = regrouper_new(REGROUPING_BYTES),
                       .packer = recording->spare_packer ? g_steal_pointer(&recording->spare_packer)
                                                         : body_packer_new(recording->records)};
        g_hash_table_insert(recording->batches, GSIZE_TO_POINTER(message->context),
                            g_memdup2(&batch, sizeof batch));
    }
    kernel.signature = g_strdup(signature);
    RecordedKernel *kept = g_memdup2(&kernel, sizeof kernel);
    g_ptr_array_add(recording->kernels, kept);
    g_ptr_array_add(batch_of(recording, message)->kernels, kept);
}

static RecordedAllocation *owner_of(const Recording *recording, Batch *batch, uint64_t address)
{
    for (int i = 0; i < RECENT_ALLOCATIONS; i++)
        if (batch->recent[i] &&
            address - batch->recent[i]->range.address < batch->recent[i]->range.bytes)
            return batch->recent[i];
    return batch->recent[batch->lookups++ % RECENT_ALLOCATIONS] = allocation_at(recording, address);
}

static bool note_access(Recording *recording, RecordedKernel *kernel, RecordedAllocation *owner,
                        const TraceRun *runs, uint32_t run_count, GError **error)
{
    kernel->touches_far_memory |=
        !owner || owner->kind != MEMORY_DEVICE || owner->device != kernel->device;
    if (owner)
        return owner->is_used = true;
    recording->stray_accesses++;
    return allocation_finder_add_access(recording->strays, runs, run_count, error);
}

static bool add_access(Recording *recording, Batch *batch, const SentInstruction *sent,
                       GString *records, GError **error)
{
    static const OpKind kinds[] = {
        [RING_READ] = OP_READ, [RING_WRITE] = OP_WRITE, [RING_ATOMIC] = OP_ATOMIC};
    const WarpInstruction *instruction = &sent->instruction;
    RecordedKernel *kernel = batch->kernels->pdata[instruction->launch];
    uint64_t addresses[WARP_LANES];
    TraceRun runs[WARP_LANES];
    memcpy(addresses, sent + 1, sent->address_count * sizeof *addresses);
    RecordedAllocation *owner = owner_of(recording, batch, addresses[0]);
    if (owner && owner->item == NO_ITEM) {
        /* grid.sync() is one atomic by each CTA on the runtime's workspace, and then polling. */
        if (owner->origin == ORIGIN_GRID_BARRIER && instruction->kind == RING_ATOMIC)
            varint_put(records, OP_GRIDBAR);
        return true;
    }
    uint32_t run_count =
        runs_from_lanes((OpKind)instruction->kind, addresses, (uint32_t)sent->address_count,
                        instruction->bytes_per_lane, runs);
    if (!runs_check(runs, run_count, error))
        return false;
    varint_put(records, kinds[instruction->kind]);
    sector_access_put(records, instruction->pc - kernel->pc, runs, run_count);
    return note_access(recording, kernel, owner, runs, run_count, error);
}

static bool add_instruction(Recording *recording, Batch *batch, const SentInstruction *sent,
                            GError **error)
{
    const WarpInstruction *instruction = &sent->instruction;
    const RecordedKernel *kernel = batch->kernels->pdata[instruction->launch];
    const Launch *launch = &trace_at(recording->trace, kernel->item)->launch;
    bool is_barrier = instruction->kind == RING_BARRIER;
    if (instruction->cta >= launch_ctas(launch) ||
        instruction->warp >= launch_warps_per_cta(launch)) {
        recording_warn(
            recording,
            "accesses from outside a kernel's grid, as a child kernel's are, were left out");
        return true;
    }
    if (polls_is_repeat(recording->polls, kernel->item, sent))
        return true;
    /* A warp that has diverged reaches one barrier in several pieces. */
    if (is_barrier ? !(instruction->lanes & 1)
                   : !sent->address_count || !instruction->bytes_per_lane)
        return true;
    GString *records = regrouper_record(
        batch->regrouper, &(WarpKey){instruction->launch, instruction->cta, instruction->warp},
        error);
    if (records && is_barrier)
        varint_put(records, OP_BAR);
    return records && (is_barrier || add_access(recording, batch, sent, records, error));
}

bool bodies_add_instructions(Recording *recording, Received received, GError **error)
{
    Batch *batch = batch_of(recording, received.message);
    const uint64_t *next = (const void *)received.payload,
                   *end = next + received.message->payload_bytes / sizeof *next;
    while (next < end) {
        const SentInstruction *sent = (const void *)next;
        next += sizeof *sent / sizeof *next;
        /* A kernel that writes out of bounds may hit the ring. */
        if (!batch || next > end || sent->address_count > MIN(WARP_LANES, (uint64_t)(end - next)) ||
            sent->instruction.launch >= batch->kernels->len ||
            sent->instruction.kind > RING_BARRIER)
            return fail_run(error, OVERWRITTEN);
        next += sent->address_count;
        if (!add_instruction(recording, batch, sent, error))
            return false;
    }
    return true;
}

static bool pack_records(BodyPacker *packer, ByteCursor records, GError **error)
{
    TraceRun runs[WARP_LANES];
    while (records.next < records.end) {
        OpKind kind = (OpKind)varint_get(&records);
        TraceOp op = kind <= OP_ATOMIC ? sector_access_get(&records, kind, runs) : op_simple(kind);
        if (!body_packer_add(packer, &op, error))
            return false;
    }
    return true;
}

static bool look_up_ops(Recording *recording, Batch *batch, const OpSegment *segment,
                        GError **error)
{
    const TraceOp *ops = (const void *)(segment + 1);
    const TraceRun *next_runs = (const void *)(ops + segment->ops);
    for (const TraceOp *op = ops; op < ops + segment->ops; op++) {
        TraceRun plain = {op->address, 0, op->size, 1};
        const TraceRun *runs = op->has_runs ? next_runs : &plain;
        next_runs += op->has_runs ? op->size : 0;
        if (op_is_access(op) && !note_access(recording, batch->kernels->pdata[0],
                                             owner_of(recording, batch, runs->start), runs,
                                             op->has_runs ? op->size : 1, error))
            return false;
    }
    return true;
}

/* Whole segments, as the emulator sent them. */
static bool pack_ops(Recording *recording, Batch *batch, ByteCursor segments, GError **error)
{
    while (segments.next < segments.end) {
        const OpSegment *segment = (const void *)segments.next;
        const TraceOp *ops = (const void *)(segment + 1);
        segments.next += segment_bytes(segment);
        if ((segment->needs_lookup && !look_up_ops(recording, batch, segment, error)) ||
            !body_packer_add_many(batch->packer, ops, segment->ops,
                                  (const void *)(ops + segment->ops), segment->runs, error))
            return false;
    }
    return true;
}

static bool pack_segment(Recording *recording, Batch *batch, const Segment *segment, GError **error)
{
    WarpKey key = segment->key;
    if (key.cta != batch->packed.cta && !body_packer_begin_cta(batch->packer, key.cta, error))
        return false;
    if (key.cta != batch->packed.cta || key.warp != batch->packed.warp)
        body_packer_begin_warp(batch->packer, (uint32_t)key.warp);
    batch->packed = key;
    return recording->request->emulation ? pack_ops(recording, batch, segment->records, error)
                                         : pack_records(batch->packer, segment->records, error);
}

/* What comes in order needs no sorting, and goes to the file at once. */
bool bodies_add_ops(Recording *recording, Received received, GError **error)
{
    Batch *batch = batch_of(recording, received.message);
    const uint8_t *next = (const void *)received.payload,
                  *end = next + received.message->payload_bytes;
    while (next < end) {
        const OpSegment *sent = (const void *)next;
        if (!batch || (size_t)(end - next) < sizeof *sent ||
            segment_bytes(sent) > (size_t)(end - next))
            return fail_run(error, OVERWRITTEN);
        Segment segment = {{0, sent->cta, sent->warp}, {next, next + segment_bytes(sent), false}};
        next = segment.records.end;
        if (received.message->are_in_order) {
            if (!pack_segment(recording, batch, &segment, error))
                return false;
            continue;
        }
        GString *records = regrouper_record(batch->regrouper, &segment.key, error);
        if (!records)
            return false;
        g_string_append_len(records, (const char *)sent, (gssize)segment_bytes(sent));
    }
    return true;
}

static bool pack_body(Recording *recording, Batch *batch, GError **error)
{
    for (const Segment *segment;
         (segment = regrouper_current(batch->regrouper)) && segment->key.kernel == batch->ended;)
        if (!pack_segment(recording, batch, segment, error) ||
            !regrouper_advance(batch->regrouper, error))
            return false;
    batch->packed.cta = NO_CTA;
    return true;
}

bool bodies_end_launch(Recording *recording, const Message *message, GError **error)
{
    Batch *batch = batch_of(recording, message);
    if (!batch)
        return fail_run(error, "a launch ended that had not begun");
    RecordedKernel *kernel = batch->kernels->pdata[batch->ended];
    Launch *launch = &trace_at(recording->trace, kernel->item)->launch;
    PackedBody *body = packed_body_new(recording->trace, NULL, launch);
    if ((!batch->ended && !regrouper_rewind(batch->regrouper, error)) ||
        !pack_body(recording, batch, error) ||
        !body_packer_finish(batch->packer, &body->base.counts, body->index, error))
        return false;
    kernel->end_offset = recording->whole_bytes = record_writer_offset(recording->records);
    kernel->entered_ctas = message->totals.ctas;
    launch->body = &body->base;
    launch->instructions = message->totals.instructions;
    launch->shared_accesses = message->totals.shared_accesses;
    launch->shared_transactions = message->totals.shared_transactions;
    if (++batch->ended < batch->kernels->len)
        return true;
    if (!recording->spare_packer)
        recording->spare_packer = g_steal_pointer(&batch->packer);
    g_hash_table_remove(recording->batches, GSIZE_TO_POINTER(message->context));
    return true;
}

#include "models/driver/threads/fault_batch.h"

#include <stdlib.h>

typedef struct {
    uint32_t demand, first_entry, last_entry;
} BatchPosition;

FaultBatch fault_batch_new(Gpu *gpu, const DriverConfig *config)
{
    return (FaultBatch){.gpu = gpu,
                        .config = config,
                        .entries = g_new(FaultEntry, config->batch_faults),
                        .demands = g_new(Demand, config->batch_faults),
                        .positions = block_table_new(sizeof(BatchPosition)),
                        .next_entries = g_new(uint32_t, config->batch_faults)};
}

void fault_batch_clear(FaultBatch *batch)
{
    g_free(batch->entries);
    g_free(batch->demands);
    g_free(batch->next_entries);
    block_table_clear(&batch->positions);
}

/* A position that is left from an earlier batch is recognised by pointing at another block. */
static Demand *demand_for(FaultBatch *batch, UmsimBlock *block)
{
    BatchPosition *at = block_table_at(&batch->positions, block);
    uint32_t entry = batch->entry_count;
    if (at->demand >= batch->demand_count || batch->demands[at->demand].block != block) {
        *at = (BatchPosition){batch->demand_count++, entry, entry};
        batch->demands[at->demand] = (Demand){.block = block};
    }
    batch->next_entries[at->last_entry] = entry;
    batch->next_entries[entry] = 0;
    at->last_entry = entry;
    return &batch->demands[at->demand];
}

/* The entry, and those that repeat it. */
static void add_entries(FaultBatch *batch, const FaultEntry *entry, uint32_t count)
{
    PageTable *table = &batch->gpu->page_table;
    Demand *demand = demand_for(batch, page_table_leaf(table, entry->address)->block);
    unsigned page = page_in_block(&table->geometry, entry->address);
    FaultEntry *copies = batch->entries + batch->entry_count;
    uint64_t gap_ps = batch->gpu->fault_buffer.gap_ps;
    for (uint32_t i = 0; i < count; i++) {
        copies[i] = *entry;
        copies[i].arrival_ps += i * gap_ps;
    }
    batch->entry_count += count;
    batch->mixes_launches |= entry->launch != batch->entries->launch;
    batch->duplicate_count += count - 1 + umsim_pages_has(&demand->pages, page);
    demand_add(demand, page, entry->needed);
}

static int compare_demands(const void *a, const void *b)
{
    return ((const Demand *)a)->block->address < ((const Demand *)b)->block->address ? -1 : 1;
}

/* Like NVIDIA's driver, this reads PUT again only when it has caught up with the last reading. */
void fault_batch_fetch(FaultBatch *batch, uint64_t time_ps)
{
    FaultBuffer *buffer = &batch->gpu->fault_buffer;
    batch->entry_count = batch->duplicate_count = batch->demand_count = 0;
    batch->mixes_launches = false;
    if (buffer->get >= batch->cached_put)
        batch->cached_put = fault_buffer_put_at(buffer, time_ps);
    while (buffer->get < batch->cached_put && batch->entry_count < batch->config->batch_faults) {
        FaultEntry entry = fault_buffer_peek(buffer);
        uint64_t end = MIN(
            fault_buffer_end_of_repeats(buffer),
            MIN(batch->cached_put, buffer->get + batch->config->batch_faults - batch->entry_count));
        add_entries(batch, &entry, (uint32_t)(end - buffer->get));
        fault_buffer_skip_to(buffer, end);
    }
    qsort(batch->demands, batch->demand_count, sizeof(Demand), compare_demands);
}

/* After a batch that was mostly duplicates, the entries that came since are likely to be too. */
uint64_t fault_batch_flush(FaultBatch *batch, uint64_t time_ps)
{
    FaultBuffer *buffer = &batch->gpu->fault_buffer;
    if (batch->duplicate_count * MILLIONTHS > batch->entry_count * batch->config->reread_put_ratio)
        batch->cached_put = fault_buffer_put_at(buffer, time_ps);
    uint64_t flushed = batch->cached_put - buffer->get;
    fault_buffer_skip_to(buffer, batch->cached_put);
    return flushed;
}

const FaultEntry *fault_batch_first_entry(const FaultBatch *batch, const UmsimBlock *block)
{
    return &batch
                ->entries[((BatchPosition *)block_table_at(&batch->positions, block))->first_entry];
}

void fault_batch_time_faults(const FaultBatch *batch, Engine *engine, const UmsimBlock *block,
                             UmsimPages pages, GArray *times)
{
    uint32_t index = (uint32_t)(fault_batch_first_entry(batch, block) - batch->entries);
    do {
        const FaultEntry *entry = &batch->entries[index];
        unsigned page = page_in_block(&batch->gpu->page_table.geometry, entry->address);
        if (!umsim_pages_has(&pages, page))
            continue;
        pages.words[page / 64] &= ~(UINT64_C(1) << page % 64);
        FaultSource source = engine_find_fault(engine, batch->gpu->id, entry);
        FaultTimes fault = {source.issued_ps, {[STAGE_GPU_WALK] = source.walk_ps}};
        g_array_append_val(times, fault);
    } while ((index = batch->next_entries[index]));
}

void fault_batch_attribute(const FaultBatch *batch, const UmsimBlock *block,
                           const ServiceOutcome *outcome, LaunchLedger *ledger)
{
    LaunchStats left = {umsim_pages_count(outcome->counted), outcome->copied_bytes};
    if (!batch->mixes_launches) {
        launch_ledger_add(ledger, batch->entries->launch, left);
        return;
    }
    UmsimPages pages = outcome->counted;
    for (const FaultEntry *entry = batch->entries;
         left.faults && entry < batch->entries + batch->entry_count; entry++) {
        unsigned page = page_in_block(&batch->gpu->page_table.geometry, entry->address);
        if (entry->address - block->address >= UMSIM_BLOCK_BYTES || !umsim_pages_has(&pages, page))
            continue;
        pages = umsim_pages_without(pages, umsim_pages_range(page, page + 1));
        uint64_t share_bytes = left.copied_bytes / left.faults--;
        left.copied_bytes -= share_bytes;
        launch_ledger_add(ledger, entry->launch, (LaunchStats){1, share_bytes});
    }
}

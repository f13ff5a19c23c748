/* A batch of one GPU's faults: fetching it from the fault buffer, sorting it by VA block, and
 * flushing the buffer once it has been serviced. */
#pragma once

#include "models/driver/migration/fault_service.h"

typedef struct {
    Gpu *gpu;
    const DriverConfig *config;
    uint64_t cached_put; /* the buffer's PUT pointer, as the driver last read it */
    FaultEntry *entries;
    Demand *demands; /* one for each block, in the order of their addresses */
    uint32_t entry_count, duplicate_count, demand_count;
    BlockTable positions;   /* BatchPosition, where a block has a demand */
    uint32_t *next_entries; /* for each entry, the next in its block, or 0 */
    bool mixes_launches;
} FaultBatch;

FaultBatch fault_batch_new(Gpu *gpu, const DriverConfig *config);
void fault_batch_clear(FaultBatch *batch);

/* Replaces the batch with the next entries, which must have arrived by then. */
void fault_batch_fetch(FaultBatch *batch, uint64_t time_ps);

/* Discards entries that the coming fault replay will raise anew, and returns how many. */
uint64_t fault_batch_flush(FaultBatch *batch, uint64_t time_ps);

static inline BatchReport fault_batch_report(const FaultBatch *batch)
{
    return (BatchReport){batch->gpu->id, batch->entries, batch->entry_count, batch->duplicate_count,
                         batch->demand_count};
}

/* The first entry of the block to have arrived. */
const FaultEntry *fault_batch_first_entry(const FaultBatch *batch, const UmsimBlock *block);

/* Appends the FaultTimes, so far, of an entry for each of the pages. */
void fault_batch_time_faults(const FaultBatch *batch, Engine *engine, const UmsimBlock *block,
                             UmsimPages pages, GArray *times);

/* Books each fault that was served in the block to the launch that reported it first, with an equal
 * share of the bytes. */
void fault_batch_attribute(const FaultBatch *batch, const UmsimBlock *block,
                           const ServiceOutcome *outcome, LaunchLedger *ledger);

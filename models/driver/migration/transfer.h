/* A transfer is the GPU work that trails behind one operation on a VA block. Its copies run one
 * after another, once the transfers that it follows are complete. Then the block's new mappings
 * reach the page tables. The transfers of one block complete in order; but where faults are
 * served singly, only those that have pages in common do. */
#pragma once

#include "models/driver/migration/drain.h"
#include "models/driver/migration/worker.h"
#include "models/driver/observer.h"
#include "models/driver/state/block_table.h"
#include "models/driver/state/va_space.h"
#include "models/hardware/machine.h"
#include "sim/engine/pool.h"

typedef struct Transfer Transfer;

/* All the transfers under way. */
typedef struct {
    Machine *machine;
    const VaSpace *space;
    DriverStats *stats;
    const DriverObservers *observers;
    BlockTable queues;
    Drain drain;
    Pool pool;
} Transfers;

Transfers transfers_new(Machine *machine, const DriverConfig *config, const VaSpace *space,
                        DriverStats *stats, const DriverObservers *observers);
void transfers_clear(Transfers *transfers);

Transfer *transfer_new(Transfers *transfers, Worker *worker, UmsimBlock *block, bool evicts);

/* No mapping to these pages becomes visible before the transfer is complete. */
void transfer_note_moving(Transfer *transfer, UmsimPages pages);

/* The new mappings take at least this long to reach their GPUs, after the last copy. */
void transfer_delay_mappings(Transfer *transfer, uint64_t delay_ps);

/* From UMSIM_NOWHERE, it zeroes. */
void transfer_add_copy(Transfer *transfer, const UmsimCopy *copy, uint64_t commands);

/* The transfer starts after all that is queued on the other block. */
void transfer_follow(Transfer *transfer, const UmsimBlock *other);

/* Queues it behind the block's earlier transfers, to start at the worker's clock or later. */
void transfer_submit(Transfer *transfer);

/* Moving, duplicating and dropping the copies of pages. */
#pragma once

#include "models/driver/migration/block_op.h"

typedef struct {
    UmsimProcessor to;
    UmsimPages pages;
    UmsimPages speculative; /* prefetched: they get frames last, and are copied separately */
    UmsimPages duplicate;   /* other copies of these stay, and become read-only */
    UmsimCause cause;
    UmsimPages mirror; /* of the duplicates: see mirroring.h */
    UmsimPages striped;
} Move;

/* Makes `pages`, which are those of the move that have room at its destination, resident there. It
 * unmaps what would go stale and queues the copies, but maps nothing. */
void residency_move(BlockOp *op, const Move *move, UmsimPages pages);

/* Makes sure that the block has memory on the host. */
void residency_need_host_memory(BlockOp *op);

/* Forgets the pages' content and mappings. */
void residency_discard(BlockOp *op, UmsimPages pages);

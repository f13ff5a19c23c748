/* Room on a GPU for malloc memory of a coherent machine. Linux allocates it page by page on the
 * GPU's NUMA node, outside the driver's frames. So it is never evicted, and it evicts nothing: a
 * page that finds no room stays where it is. */
#pragma once

#include "models/driver/migration/residency.h"

/* Those of the move's pages that fit, the demanded ones first. */
UmsimPages system_memory_grant(const Pager *pager, const UmsimBlock *block, const Move *move);

/* These take any pages that have arrived or left, and count those of malloc memory. */
void system_memory_note_arrival(const BlockOp *op, UmsimProcessor gpu, UmsimPages pages);
void system_memory_note_departure(const BlockOp *op, UmsimProcessor gpu, UmsimPages pages);

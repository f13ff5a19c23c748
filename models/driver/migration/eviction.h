/* Sending victims away from a GPU. */
#pragma once

#include "models/driver/migration/pager.h"

/* Evicts until `wanted` frames are free and the GPU is within its capacity, or until the policy
 * finds no victim. `for_block` is only passed on to the policy, and may be null. */
void eviction_make_room(const Pager *pager, Worker *worker, UmsimProcessor gpu,
                        UmsimBlock *for_block, uint64_t wanted);

/* Evicts the evictable frames that hold these pages. */
void eviction_evict_pages(const Pager *pager, Worker *worker, UmsimProcessor gpu, UmsimBlock *block,
                          UmsimPages pages);

/* Places storages as PyTorch's CUDA caching allocator does with its default settings, on one
 * stream. It takes segments from CUDA, splits them into blocks, and never gives one back. */
#pragma once

#include "traces/trace.h"

typedef struct CachingAllocator CachingAllocator;

/* Returns the address of a new segment. */
typedef uint64_t (*SegmentSource)(void *user, uint64_t bytes);

CachingAllocator *caching_allocator_new(SegmentSource new_segment, void *user);
void caching_allocator_free(CachingAllocator *allocator);

typedef struct CachedBlock CachedBlock;

/* `bytes` is at least 1. */
CachedBlock *caching_allocator_take(CachingAllocator *allocator, uint64_t bytes);
void caching_allocator_return(CachingAllocator *allocator, CachedBlock *block);

uint64_t cached_block_address(const CachedBlock *block);

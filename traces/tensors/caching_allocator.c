/* The sizes are those of PyTorch's c10/core/AllocatorConfig.h. */
#include "traces/tensors/caching_allocator.h"

#define BLOCK_UNIT_BYTES UINT64_C(512)
#define LARGEST_SMALL_BYTES MIB
#define SMALL_SEGMENT_BYTES (2 * MIB)
#define SHARED_SEGMENT_BYTES (20 * MIB)
#define OWN_SEGMENT_FROM_BYTES (10 * MIB)
#define OWN_SEGMENT_UNIT_BYTES (2 * MIB)

struct CachedBlock {
    uint64_t address, bytes;
    CachedBlock *before, *after; /* in its segment */
    GTree *pool;
    bool is_free;
};

struct CachingAllocator {
    SegmentSource new_segment;
    void *user;
    GTree *small_pool, *large_pool; /* the free blocks */
    GHashTable *blocks;             /* all of them, which it owns */
};

static int compare_blocks(const void *a, const void *b)
{
    const CachedBlock *left = a, *right = b;
    if (left->bytes != right->bytes)
        return left->bytes < right->bytes ? -1 : 1;
    return (left->address > right->address) - (left->address < right->address);
}

CachingAllocator *caching_allocator_new(SegmentSource new_segment, void *user)
{
    CachingAllocator *allocator = g_new(CachingAllocator, 1);
    *allocator =
        (CachingAllocator){new_segment, user, g_tree_new(compare_blocks),
                           g_tree_new(compare_blocks), g_hash_table_new_full(0, 0, g_free, NULL)};
    return allocator;
}

void caching_allocator_free(CachingAllocator *allocator)
{
    g_tree_unref(allocator->small_pool);
    g_tree_unref(allocator->large_pool);
    g_hash_table_unref(allocator->blocks);
    g_free(allocator);
}

static CachedBlock *add_block(CachingAllocator *allocator, CachedBlock fields)
{
    CachedBlock *block = g_memdup2(&fields, sizeof fields);
    g_hash_table_add(allocator->blocks, block);
    return block;
}

static uint64_t segment_bytes_for(uint64_t bytes)
{
    if (bytes <= LARGEST_SMALL_BYTES)
        return SMALL_SEGMENT_BYTES;
    if (bytes < OWN_SEGMENT_FROM_BYTES)
        return SHARED_SEGMENT_BYTES;
    return divide_up(bytes, OWN_SEGMENT_UNIT_BYTES) * OWN_SEGMENT_UNIT_BYTES;
}

static CachedBlock *take_best_fit(CachingAllocator *allocator, GTree *pool, uint64_t bytes)
{
    GTreeNode *fit = g_tree_lower_bound(pool, &(CachedBlock){.bytes = bytes});
    if (fit) {
        CachedBlock *block = g_tree_node_key(fit);
        g_tree_remove(pool, block);
        block->is_free = false;
        return block;
    }
    uint64_t segment_bytes = segment_bytes_for(bytes);
    uint64_t address = allocator->new_segment(allocator->user, segment_bytes);
    return add_block(allocator, (CachedBlock){address, segment_bytes, .pool = pool});
}

static void put_in_pool(CachedBlock *block)
{
    block->is_free = true;
    g_tree_insert(block->pool, block, NULL);
}

CachedBlock *caching_allocator_take(CachingAllocator *allocator, uint64_t bytes)
{
    bytes = divide_up(bytes, BLOCK_UNIT_BYTES) * BLOCK_UNIT_BYTES;
    bool is_small = bytes <= LARGEST_SMALL_BYTES;
    CachedBlock *block =
        take_best_fit(allocator, is_small ? allocator->small_pool : allocator->large_pool, bytes);
    uint64_t rest_bytes = block->bytes - bytes;
    if (rest_bytes > (is_small ? 0 : LARGEST_SMALL_BYTES)) {
        CachedBlock *rest =
            add_block(allocator, (CachedBlock){block->address + bytes, rest_bytes, block,
                                               block->after, block->pool, 0});
        if (rest->after)
            rest->after->before = rest;
        block->after = rest;
        block->bytes = bytes;
        put_in_pool(rest);
    }
    return block;
}

static void absorb_next(CachingAllocator *allocator, CachedBlock *block)
{
    CachedBlock *next = block->after;
    block->bytes += next->bytes;
    block->after = next->after;
    if (block->after)
        block->after->before = block;
    g_hash_table_remove(allocator->blocks, next);
}

void caching_allocator_return(CachingAllocator *allocator, CachedBlock *block)
{
    if (block->after && block->after->is_free) {
        g_tree_remove(block->pool, block->after);
        absorb_next(allocator, block);
    }
    if (block->before && block->before->is_free) {
        block = block->before;
        g_tree_remove(block->pool, block);
        absorb_next(allocator, block);
    }
    put_in_pool(block);
}

uint64_t cached_block_address(const CachedBlock *block)
{
    return block->address;
}

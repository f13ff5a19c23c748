#include "models/observers/page_use.h"

#include "models/driver/state/block_table.h"
#include "models/hardware/mmu/page_accesses.h"

typedef struct {
    CompactPages prefetched;       /* brought unasked, and not yet counted as used or unused */
    CompactPages used;             /* since they were allocated, by bits that are cleared now */
    CompactPages used_before_free; /* as part of an earlier allocation */
} ProcessorUse;

typedef struct {
    CompactPages written; /* by any GPU, by dirty bits that are cleared now */
    ProcessorUse by[];
} BlockUse;

struct PageUse {
    const VaSpace *space;
    BlockTable blocks;
    PrefetchUse prefetches;
    int64_t compulsory_pages; /* besides those that the blocks show now */
};

PageUse *page_use_new(const VaSpace *space)
{
    size_t bytes = sizeof(BlockUse) + (space->spec->gpu_count + 1) * sizeof(ProcessorUse);
    PageUse *use = g_new(PageUse, 1);
    *use = (PageUse){.space = space, .blocks = block_table_new(bytes)};
    return use;
}

void page_use_free(PageUse *use)
{
    for (uint32_t i = 0; i < block_table_length(&use->blocks); i++) {
        BlockUse *books = block_table_element(&use->blocks, i);
        compact_clear(&books->written);
        UMSIM_FOR_EACH_PROCESSOR (processor, use->space->spec->processors) {
            compact_clear(&books->by[processor].prefetched);
            compact_clear(&books->by[processor].used);
            compact_clear(&books->by[processor].used_before_free);
        }
    }
    block_table_clear(&use->blocks);
    g_free(use);
}

static BlockUse *books_of(const PageUse *use, const UmsimBlock *block)
{
    return block_table_at(&use->blocks, block);
}

static UmsimPages used_since_allocated(const BlockUse *books, const UmsimBlock *block,
                                       UmsimProcessor processor)
{
    const PageLeaf *leaf = block->on[processor].leaf;
    UmsimPages used = compact_get(books->by[processor].used);
    return leaf ? umsim_pages_or(used, leaf_accessed_pages(leaf)) : used;
}

static UmsimPages ever_used(const BlockUse *books, const UmsimBlock *block,
                            UmsimProcessor processor)
{
    return umsim_pages_or(compact_get(books->by[processor].used_before_free),
                          used_since_allocated(books, block, processor));
}

static void remember_access_bits(BlockUse *books, const UmsimBlock *block)
{
    for (UmsimProcessor processor = 0; processor < block->processor_count; processor++) {
        const PageLeaf *leaf = block->on[processor].leaf;
        if (!leaf)
            continue;
        compact_add(&books->by[processor].used, leaf_accessed_pages(leaf));
        if (processor != UMSIM_CPU)
            compact_add(&books->written, leaf->access_bits[DIRTY_BITS]);
    }
}

/* A prefetched page counts as used if anyone has accessed it since it came. */
static void settle_prefetches(PageUse *use, const UmsimBlock *block, ProcessorUse *by,
                              UmsimPages pages)
{
    if (!compact_any(by->prefetched))
        return;
    pages = umsim_pages_and(pages, compact_get(by->prefetched));
    if (!umsim_pages_any(pages))
        return;
    compact_remove(&by->prefetched, pages);
    use->prefetches.used_bytes +=
        bytes_of(&use->space->spec->geometry, umsim_pages_and(pages, block_accessed_pages(block)));
}

/* Summed over the pages, the processors after the first that have used each. */
static int64_t later_users(const BlockUse *books, const UmsimBlock *block, UmsimPages pages)
{
    UmsimPages seen = {0};
    int64_t count = 0;
    for (UmsimProcessor processor = 0; processor < block->processor_count; processor++) {
        UmsimPages used = umsim_pages_and(pages, used_since_allocated(books, block, processor));
        count += umsim_pages_count(umsim_pages_and(used, seen));
        seen = umsim_pages_or(seen, used);
    }
    return count;
}

static void on_prefetched(void *user, const UmsimBlock *block, UmsimProcessor processor,
                          UmsimPages pages)
{
    PageUse *use = user;
    compact_add(&books_of(use, block)->by[processor].prefetched, pages);
    use->prefetches.bytes += bytes_of(&use->space->spec->geometry, pages);
}

static void on_drop(void *user, const UmsimBlock *block, UmsimProcessor processor, UmsimPages pages)
{
    settle_prefetches(user, block, &books_of(user, block)->by[processor], pages);
}

static void on_arrival(void *user, const UmsimBlock *block, UmsimPages pages)
{
    BlockUse *books = books_of(user, block);
    for (UmsimProcessor processor = 0; processor < block->processor_count; processor++)
        settle_prefetches(user, block, &books->by[processor], pages);
    remember_access_bits(books, block);
}

static void on_discard(void *user, const UmsimBlock *block, UmsimPages pages)
{
    PageUse *use = user;
    BlockUse *books = books_of(use, block);
    use->compulsory_pages += later_users(books, block, pages);
    remember_access_bits(books, block);
    for (ProcessorUse *by = books->by; by < books->by + block->processor_count; by++) {
        compact_add(&by->used_before_free, compact_get(by->used));
        compact_remove(&by->used, pages);
    }
}

DriverObserver page_use_observer(PageUse *use)
{
    return (DriverObserver){.user = use,
                            .on_prefetched = on_prefetched,
                            .on_drop = on_drop,
                            .on_arrival = on_arrival,
                            .on_discard = on_discard};
}

PrefetchUse page_use_prefetches(const PageUse *use)
{
    return use->prefetches;
}

PrefetchUse page_use_settle_prefetches(PageUse *use)
{
    const VaSpace *space = use->space;
    for (guint i = 0; i < space->blocks->len; i++)
        UMSIM_FOR_EACH_PROCESSOR (processor, space->spec->processors)
            on_drop(use, space->blocks->pdata[i], processor, all_pages(&space->spec->geometry));
    return use->prefetches;
}

static int64_t later_users_now(const PageUse *use)
{
    int64_t count = 0;
    for (guint i = 0; i < use->space->blocks->len; i++) {
        const UmsimBlock *block = use->space->blocks->pdata[i];
        count += later_users(books_of(use, block), block, all_pages(&use->space->spec->geometry));
    }
    return count;
}

void page_use_restart(PageUse *use)
{
    page_use_settle_prefetches(use);
    use->prefetches = (PrefetchUse){0};
    use->compulsory_pages = -later_users_now(use);
}

uint64_t page_use_compulsory_bytes(const PageUse *use)
{
    return (uint64_t)(use->compulsory_pages + later_users_now(use)) *
           use->space->spec->geometry.page_bytes;
}

uint64_t page_use_footprint_bytes(const PageUse *use, UmsimProcessor gpu)
{
    const PageGeometry *geometry = &use->space->spec->geometry;
    uint64_t bytes = 0;
    for (guint i = 0; i < use->space->blocks->len; i++) {
        const UmsimBlock *block = use->space->blocks->pdata[i];
        bytes +=
            bytes_of(geometry, umsim_pages_round_out(ever_used(books_of(use, block), block, gpu),
                                                     geometry->pages_per_frame));
    }
    return bytes;
}

/* [i] becomes the pages that more than i GPUs have used. */
static void sort_by_users(const PageUse *use, const UmsimBlock *block, UmsimPages *by_more_than)
{
    UMSIM_FOR_EACH_PROCESSOR (gpu, use->space->spec->gpus) {
        UmsimPages pages = ever_used(books_of(use, block), block, gpu);
        for (unsigned i = 0; umsim_pages_any(pages); i++) {
            UmsimPages carried = umsim_pages_and(by_more_than[i], pages);
            by_more_than[i] = umsim_pages_or(by_more_than[i], pages);
            pages = carried;
        }
    }
}

Sharing page_use_sharing(const PageUse *use, const Gpu *gpus)
{
    Sharing sharing = {0};
    for (guint i = 0; i < use->space->blocks->len; i++) {
        const UmsimBlock *block = use->space->blocks->pdata[i];
        UmsimPages by_more_than[MOST_PROCESSORS] = {0};
        sort_by_users(use, block, by_more_than);
        UmsimPages by_any = by_more_than[0], by_several = by_more_than[1];
        UmsimPages written = compact_get(books_of(use, block)->written);
        UMSIM_FOR_EACH_PROCESSOR (gpu, use->space->spec->gpus) {
            unsigned others = gpu_number(gpu);
            UmsimPages pages = umsim_pages_without(by_more_than[others], by_more_than[others + 1]);
            sharing.pages_by_gpus[others] += umsim_pages_count(pages);
            UMSIM_FOR_EACH_PROCESSOR (user, umsim_pages_any(pages) ? use->space->spec->gpus : 0)
                sharing.accesses_by_gpus[others] +=
                    page_accesses_sum(&gpus[user].page_table, block->on[user].leaf, pages);
            if (block->on[gpu].leaf)
                written = umsim_pages_or(written, block->on[gpu].leaf->access_bits[DIRTY_BITS]);
        }
        sharing.private_pages += umsim_pages_count(umsim_pages_without(by_any, by_several));
        sharing.read_shared_pages += umsim_pages_count(umsim_pages_without(by_several, written));
        sharing.write_shared_pages += umsim_pages_count(umsim_pages_and(by_several, written));
    }
    if (use->space->spec->gpu_count == 1)
        sharing.accesses_by_gpus[0] = access_counts_total(&gpus[UMSIM_GPU(0)].sm_stats.accesses);
    return sharing;
}

#include "models/hardware/mmu/page_table.h"

#include "models/base/page_runs.h"

#include <string.h>

void page_table_init(PageTable *table, UmsimProcessor processor, const MachineSpec *spec,
                     const DriverPort *driver)
{
    *table = (PageTable){.geometry = spec->geometry,
                         .processor = processor,
                         .has_counters = spec->config.counters.enabled,
                         .driver = driver,
                         .access_counts = g_ptr_array_new_with_free_func(g_free),
                         .access_carries = g_hash_table_new(NULL, NULL)};
    address_map_init(&table->leaves);
}

static void leaf_free(void *leaf)
{
    g_free(((PageLeaf *)leaf)->ptes);
    g_free(leaf);
}

void page_table_clear(PageTable *table)
{
    address_map_clear(&table->leaves, leaf_free);
    g_ptr_array_unref(table->access_counts);
    g_hash_table_unref(table->access_carries);
}

PageLeaf *page_table_add_leaf(PageTable *table, uint64_t address, UmsimBlock *block)
{
    PageLeaf *leaf = g_malloc0(sizeof *leaf + (table->has_counters ? sizeof(BlockCounters) : 0));
    leaf->block = block;
    address_map_insert(&table->leaves, address >> BLOCK_SHIFT, leaf);
    return leaf;
}

PageLeaf *page_table_recall_leaf(PageTable *table, RecentLeaf *recent, uint64_t address)
{
    PageLeaf *leaf = address_map_find(&table->leaves, address >> BLOCK_SHIFT);
    if (G_UNLIKELY(!leaf)) {
        table->driver->add_leaf(table->driver->driver, table->processor, address);
        leaf = address_map_find(&table->leaves, address >> BLOCK_SHIFT);
    }
    *recent = (RecentLeaf){address | (UMSIM_BLOCK_BYTES - 1), leaf};
    return leaf;
}

/* Whether `count` PTEs are valid and alike, and their home allows a mapping of 2^shift bytes. */
static bool may_merge(const PageGeometry *geometry, const Pte *ptes, size_t count, unsigned shift)
{
    return ptes[0] && geometry->largest_shift[pte_home(ptes[0]) != UMSIM_CPU] >= shift &&
           !memcmp(ptes, ptes + 1, count - 1);
}

void leaf_write(PageLeaf *leaf, const PageGeometry *geometry, const UmsimPages *pages, Pte pte)
{
    if (!leaf->ptes && pte == leaf->uniform)
        return;
    unsigned shift = geometry->page_shift, count = geometry->pages_per_block;
    if (!leaf->ptes)
        leaf->ptes = memset(g_malloc(count), leaf->uniform, count);
    size_t pages_per_big = MAX(1, count / BIG_PAGES_PER_BLOCK);
    for (unsigned first = 0, end = 0; pages_next_run(pages, &first, &end); first = end) {
        memset(leaf->ptes + first, pte, end - first);
        unsigned last_big = ((end << shift) - 1) >> BIG_PAGE_SHIFT;
        for (unsigned big = first << shift >> BIG_PAGE_SHIFT; big <= last_big; big++) {
            const Pte *ptes = leaf->ptes + (big << BIG_PAGE_SHIFT >> shift);
            leaf->big_pages &= ~(1U << big);
            leaf->big_pages |= (unsigned)may_merge(geometry, ptes, pages_per_big, BIG_PAGE_SHIFT)
                               << big;
        }
    }
    leaf->uniform = leaf->ptes[0];
    bool is_uniform = !memcmp(leaf->ptes, leaf->ptes + 1, count - 1);
    leaf->is_whole = is_uniform && may_merge(geometry, leaf->ptes, 1, BLOCK_SHIFT);
    if (is_uniform)
        g_clear_pointer(&leaf->ptes, g_free);
}

void leaf_clear_access_bits(PageLeaf *leaf, UmsimPages pages)
{
    leaf->access_bits[READ_BITS] = umsim_pages_without(leaf->access_bits[READ_BITS], pages);
    leaf->access_bits[DIRTY_BITS] = umsim_pages_without(leaf->access_bits[DIRTY_BITS], pages);
}

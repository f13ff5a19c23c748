#include "models/hardware/mmu/page_table.h"

#include <string.h>

bool pages_next_run(const UmsimPages *pages, unsigned *first, unsigned *end)
{
    *first = umsim_pages_next(pages, *first);
    for (*end = *first; *end < UMSIM_MOST_PAGES; *end = (*end | 63) + 1) {
        uint64_t absent = ~pages->words[*end / 64] >> *end % 64;
        if (absent) {
            *end += (unsigned)__builtin_ctzll(absent);
            break;
        }
    }
    return *first < UMSIM_MOST_PAGES;
}

static bool may_merge(const PageGeometry *geometry, const PageEntry *entries, size_t count,
                      unsigned shift)
{
    return entries[0] && geometry->largest_shift[entry_home(entries[0]) != UMSIM_CPU] >= shift &&
           !memcmp(entries, entries + 1, count - 1);
}

void leaf_write(PageLeaf *leaf, const PageGeometry *geometry, const UmsimPages *pages,
                PageEntry entry)
{
    if (!leaf->entries && entry == leaf->uniform)
        return;
    unsigned shift = geometry->page_shift, count = geometry->pages_per_block;
    if (!leaf->entries)
        leaf->entries = memset(g_malloc(count), leaf->uniform, count);
    size_t pages_per_big = MAX(1, count / BIG_PAGES_PER_BLOCK);
    for (unsigned first = 0, end = 0; pages_next_run(pages, &first, &end); first = end) {
        memset(leaf->entries + first, entry, end - first);
        unsigned last_big = ((end << shift) - 1) >> BIG_PAGE_SHIFT;
        for (unsigned big = first << shift >> BIG_PAGE_SHIFT; big <= last_big; big++) {
            const PageEntry *entries = leaf->entries + (big << BIG_PAGE_SHIFT >> shift);
            leaf->big_pages &= ~(1U << big);
            leaf->big_pages |= (unsigned)may_merge(geometry, entries, pages_per_big, BIG_PAGE_SHIFT)
                               << big;
        }
    }
    leaf->uniform = leaf->entries[0];
    bool is_uniform = !memcmp(leaf->entries, leaf->entries + 1, count - 1);
    leaf->is_whole = is_uniform && may_merge(geometry, leaf->entries, 1, BLOCK_SHIFT);
    if (is_uniform)
        g_clear_pointer(&leaf->entries, g_free);
}

void leaf_free(void *leaf)
{
    g_free(((PageLeaf *)leaf)->entries);
    g_free(leaf);
}

#include "models/hardware/mmu/page_accesses.h"

#include <string.h>

static uint64_t carried(const PageTable *table, const uint16_t *low_bits)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(table->access_carries, low_bits));
}

void page_accesses_add_slowly(PageTable *table, PageLeaf *leaf, unsigned page, uint64_t count)
{
    if (!leaf->accesses) {
        leaf->accesses = g_new0(uint16_t, table->geometry.pages_per_block);
        g_ptr_array_add(table->access_counts, leaf->accesses);
    }
    uint16_t *low_bits = &leaf->accesses[page];
    count += *low_bits;
    *low_bits = (uint16_t)count;
    if (count > UINT16_MAX)
        g_hash_table_insert(table->access_carries, low_bits,
                            GSIZE_TO_POINTER(carried(table, low_bits) + count - *low_bits));
}

uint64_t page_accesses_sum(const PageTable *table, const PageLeaf *leaf, UmsimPages pages)
{
    uint64_t sum = 0;
    bool has_carries = g_hash_table_size(table->access_carries);
    if (leaf && leaf->accesses)
        UMSIM_FOR_EACH_PAGE (page, &pages)
            sum += leaf->accesses[page] + (has_carries ? carried(table, &leaf->accesses[page]) : 0);
    return sum;
}

void page_accesses_reset(PageTable *table)
{
    for (guint i = 0; i < table->access_counts->len; i++)
        memset(table->access_counts->pdata[i], 0,
               table->geometry.pages_per_block * sizeof(uint16_t));
    g_hash_table_remove_all(table->access_carries);
}

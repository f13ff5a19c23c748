#include "models/base/page_runs.h"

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

unsigned pages_count_runs(UmsimPages pages)
{
    unsigned runs = 0;
    for (unsigned i = 0; i < UMSIM_PAGE_WORDS; i++) {
        uint64_t word = pages.words[i], before = word << 1 | (i ? pages.words[i - 1] >> 63 : 0);
        runs += word & ~before ? umsim_count_bits(word & ~before) : 0;
    }
    return runs;
}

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
    for (unsigned first = 0, end = 0; pages_next_run(&pages, &first, &end); first = end)
        runs++;
    return runs;
}

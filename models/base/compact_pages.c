#include "models/base/compact_pages.h"

#include <glib.h>

#define FULL UINT64_MAX
G_STATIC_ASSERT(UMSIM_PAGE_WORDS == 8);

/* Shared by every full mask, and never written. */
static UmsimPages all_pages = {{FULL, FULL, FULL, FULL, FULL, FULL, FULL, FULL}};

void compact_set(CompactPages *mask, UmsimPages pages)
{
    UmsimPages *own = mask->pages == &all_pages ? NULL : mask->pages;
    bool is_empty = !umsim_pages_any(pages);
    if (is_empty || !umsim_pages_any(umsim_pages_without(all_pages, pages))) {
        g_free(own);
        mask->pages = is_empty ? NULL : &all_pages;
    } else {
        mask->pages = own ? own : g_new(UmsimPages, 1);
        *mask->pages = pages;
    }
}

/* Runs of consecutive pages in a mask. A copy command or a TLB invalidation covers one run. */
#pragma once

#include <umsim/policy/pages.h>

/* Finds the first run at or after *first, and returns false if there is none. */
bool pages_next_run(const UmsimPages *pages, unsigned *first, unsigned *end);

unsigned pages_count_runs(UmsimPages pages);

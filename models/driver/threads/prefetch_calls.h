/* The program's calls of cudaMemPrefetchAsync. One thread does the CPU's part of all prefetches to
 * a processor, whatever their streams, so they take turns block by block. */
#pragma once

#include "models/driver/threads/environment.h"

typedef struct {
    const ThreadEnvironment *env;
    uint64_t free_ps[MOST_PROCESSORS]; /* of the thread for each destination */
} PrefetchThreads;

typedef void (*PrefetchDone)(void *owner, uint64_t time_ps);

/* To UMSIM_NOWHERE it is cudaMemDiscardBatchAsync: whole pages of managed memory lose their
 * content, so that they need never be copied back. */
void prefetch_call_begin(PrefetchThreads *threads, AddressRange range, UmsimProcessor to,
                         uint64_t time_ps, PrefetchDone done, void *owner);

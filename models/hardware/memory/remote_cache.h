/* Caches of remote lines, one on each GPU, and the coherence that they need. A policy makes one and
 * chooses which requests use it. */
#pragma once

#include "models/hardware/memory/local_path.h"

/* `share` is of L2, in millionths; `bytes` is for a cache in memory. The machine owns it. */
UmsimCache *line_cache_new(Machine *machine, UmsimStorage storage, UmsimCoherence coherence,
                           uint64_t share, uint64_t bytes);
void line_cache_free(void *data);

/* True, with the time, if the request's cache serves it. Otherwise the request is left with what
 * must still be asked of its source. */
bool line_cache_serve(UmsimRequest *request, bool paced, uint64_t *done_ps);
void line_cache_await_fill(const UmsimRequest *request, uint64_t done_ps);

/* Whether any cache must hear of writes, through line_caches_note_write. */
bool line_caches_watch_writes(const Machine *machine);
void line_caches_note_write(Machine *machine, const UmsimAccess *write);

/* A kernel starts, or passes a grid barrier. */
void line_caches_synchronise(Gpu *gpu);

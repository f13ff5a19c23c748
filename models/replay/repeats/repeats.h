/* Follows a program through its loops. It times each round, and with run.skip_repeats it holds the
 * host thread back, so that rounds which have not been queued yet can still be left out. */
#pragma once

#include "models/replay/simulation.h"

typedef struct Repeats Repeats;

Repeats *repeats_new(Simulation *simulation);
void repeats_free(Repeats *repeats);

typedef struct {
    bool waits;           /* until repeats_end_task says otherwise; then it asks again */
    size_t skipped_items; /* from this one on; call repeats_resume when they have been passed */
} Passage;

/* The host thread has come to the item. */
Passage repeats_reach_item(Repeats *repeats, size_t item, uint64_t time_ps);
void repeats_resume(Repeats *repeats, uint64_t time_ps);

void repeats_queue_task(Repeats *repeats, size_t item);

/* Returns whether the host thread was waiting for this. */
bool repeats_end_task(Repeats *repeats, size_t item, uint64_t time_ps);

/* Adds `rounds` and `extrapolated`, and the skipped rounds' share to every figure. */
void repeats_complete_result(Repeats *repeats, json_t *result);

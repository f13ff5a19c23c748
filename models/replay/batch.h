/* Runs a batch of replays in threads, on the cores there are. */
#pragma once

#include "sim/error.h"

typedef struct {
    size_t count;
    /* Makes one replay. It is called once for each index, from any thread. */
    bool (*run)(void *user, size_t index, GError **error);
    /* May be null. The calling thread calls it a few times a second. */
    void (*tick)(void *user, size_t finished);
    void *user;
    bool is_serial; /* the replays share something, such as a timeline, and so take turns */
} Batch;

/* Every replay runs, even if some fail. The error is that of the lowest index. */
bool batch_run(const Batch *batch, GError **error);

/* Tasks, each in a process of its own, so that one that crashes or hangs takes no other with it. */
#pragma once

#include "sim/error.h"

#include <stdatomic.h>

enum { MOST_WORKERS = 4096 };

typedef struct {
    bool timed_out;
    const GError *error; /* null if the task succeeded */
} TaskOutcome;

typedef struct {
    size_t count;
    unsigned at_once;
    uint64_t timeout_ps; /* of wall-clock time; 0 for none */
    void *user;
    /* In this process, before the task's own is forked. May be null. */
    bool (*prepare)(void *user, size_t task, GError **error);
    /* In the task's process. It may raise `progress` to PROGRESS_DONE. */
    bool (*work)(void *user, size_t task, atomic_uint *progress, GError **error);
    /* In this process again. */
    bool (*finish)(void *user, size_t task, const TaskOutcome *outcome, GError **error);
    void (*tick)(void *user, double share_done);
} Workers;

/* When `prepare` or `finish` fails, no more tasks start, and those running are waited for. */
bool workers_run(const Workers *workers, GError **error);

/* Zeroed memory in which this process sees what tasks write. */
void *workers_share(size_t bytes);
void workers_unshare(void *memory, size_t bytes);

/* The counters of the job alone: those of the whole replay, less what was counted while only the
 * CPU's set-up or read-back was running. */
#pragma once

#include "models/result/sources.h"

typedef struct JobWindow {
    json_t *at_pause; /* the counters when the job last paused; null while it runs */
    json_t *outside;  /* summed over the pauses that are over; null if there were none */
} JobWindow;

/* This also makes it ready to start again after a warm-up. */
void job_window_clear(JobWindow *window);

/* Call it whenever the run log may have paused or resumed the job. */
void job_window_follow(JobWindow *window, const ResultSources *sources);

json_t *job_window_json(const JobWindow *window, const ResultSources *sources);

/* Spans of simulated time, streamed as Chrome trace JSON for Perfetto. */
#pragma once

#include "sim/config/setting.h"

#include <stdio.h>

typedef struct Timeline Timeline;

Timeline *timeline_new(FILE *stream);

/* Writes the end of the document. */
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

/* Later spans go under this heading. */
void timeline_begin_run(Timeline *timeline, const char *name);

/* Spans on one track must not overlap. Takes over `details`, which may be null. */
void timeline_add(Timeline *timeline, const char *track, const char *name, uint64_t start_ps,
                  uint64_t end_ps, json_t *details);

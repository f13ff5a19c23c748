/* A trace on one configured machine, for the commands that study it instead of just replaying it.
 */
#pragma once

#include "cli/options.h"
#include "models/analytic/analysis.h"

typedef struct {
    Trace *trace;
    Replay *replay; /* not run */
    Config *config; /* the replay's, with what was "auto" resolved */
    AnalyticTarget target;
} Subject;

/* Opens the first operand, and prints the trace's warnings. */
bool subject_open(Subject *subject, const Options *options, const Setup *setup, GError **error);
void subject_clear(Subject *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)

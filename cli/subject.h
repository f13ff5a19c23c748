/* A trace on one configured machine, for the commands that study it instead of just replaying it.
 */
#pragma once

#include "cli/options.h"
#include "models/analytic/profile/analysis.h"

typedef struct {
    Trace *trace;
    Replay *replay; /* not run */
    Config *config; /* the replay's, with what was "auto" resolved */
    AnalyticTarget target;
} Subject;

/* Puts the first operand on the machine. The first call opens it, and prints its warnings. */
bool subject_place(Subject *subject, const Options *options, const Setup *setup, const char *system,
                   GError **error);
void subject_clear(Subject *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_clear)

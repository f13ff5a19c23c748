/* Runs the built program as a user would. */
#pragma once

#include "tests/support/support.h"

#include <jansson.h>

typedef struct {
    int status;
    char *out, *err;
} Outcome;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

/* A line for sh, run in the scratch folder with the built `umsim` first on PATH. */
Outcome shell(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The standard output of a line that must succeed, as text or parsed. */
char *shell_output(const char *format, ...) G_GNUC_PRINTF(1, 2);
json_t *shell_json(const char *format, ...) G_GNUC_PRINTF(1, 2);

#define assert_status(outcome, expected)                                                           \
    ck_assert_msg((outcome).status == (expected), "status %d, not %d: %.1500s", (outcome).status,  \
                  expected, (outcome).err)

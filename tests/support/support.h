/* What every test program shares. Each defines add_tests; main is here. */
#pragma once

#include "traces/trace.h"

#include <check.h>

void add_tests(TCase *tests);

/* For cases that need ../shared: reported as skipped, and not added, when it is absent. */
bool shared_is_present(const char *what_is_skipped);
char *shared_path(const char *relative);
char *source_path(const char *relative);

/* Paths in a folder that is removed when the test program ends. */
char *scratch_path(const char *name);
char *scratch_write(const char *name, const char *content);

Trace *open_trace(const char *source);
Trace *trace_from_text(const char *text);

/* The message with which the source is refused as bad input. */
char *refusal_of_trace(const char *source);

/* The trace in the text form. */
char *trace_to_text(const Trace *trace);

#define assert_no_error(error) ck_assert_msg(!(error), "%s", (error) ? (error)->message : "")
#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr(text, part), "'%.1500s' lacks '%s'", text, part)

/* Replays for tests, always under --check. */
#pragma once

#include "models/replay/replay.h"
#include "sim/io/json_path.h"
#include "tests/support/support.h"

/* Null fields take these defaults: tests/data/round.ini, whose numbers suit hand calculation;
 * nvidia-uvm; no overrides. */
typedef struct {
    const char *trace; /* text starting with "umtrace", or anything that trace_open takes */
    const char *system;
    const char *policy;
    const char *set;           /* "section.key=value", separated by blanks */
    const UmsimPolicy *plugin; /* made available beside the built-in ones */
} Scenario;

json_t *try_scenario(const Scenario *scenario, GError **error);
json_t *run_scenario(const Scenario *scenario);
char *refusal_of_scenario(const Scenario *scenario, SimErrorCode code);

#define RUN(...) run_scenario(&(Scenario){__VA_ARGS__})

/* The number under a dotted name, which must exist. */
int64_t number_in(const json_t *result, const char *path);

#define assert_result(result, path, expected)                                                      \
    ck_assert_msg(number_in(result, path) == (int64_t)(expected),                                  \
                  "%s is %" PRId64 ", not %" PRId64, path, number_in(result, path),                \
                  (int64_t)(expected))

bool has_warning(const json_t *result, const char *part);

/* The bytes that went from one processor ("cpu" or "gpuN") to another: accessed in place, or
 * copied.
 */
int64_t remote_bytes(const json_t *result, const char *from, const char *to);
int64_t copied_bytes(const json_t *result, const char *from, const char *to);

/* Replays from a C or C++ program. Build with `pkg-config --cflags --libs umsim`.
 *
 * A run is opaque and everything is named by text, as on the command line, so a program built
 * against this header keeps working in later releases. Runs share nothing: different threads may
 * use different runs. The library never prints or exits. Strings are copied. */
#ifndef UMSIM_UMSIM_H
#define UMSIM_UMSIM_H

#include <umsim/policy.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* The exit statuses of the command. */
typedef enum {
    UMSIM_DONE = 0,
    UMSIM_BAD_INPUT = 2,
    UMSIM_RUN_FAILED = 3,
} UmsimStatus;

typedef struct UmsimRun UmsimRun;

const char *umsim_version(void);

/* `trace` is anything that `umsim run` takes. Nothing is read or checked until umsim_run_replay,
 * which reports what is wrong with this call and with those that configure the run. */
UmsimRun *umsim_run_new(const char *trace);
void umsim_run_free(UmsimRun *run);

/* As --system, --policy and --check. */
void umsim_run_use_system(UmsimRun *run, const char *name_or_file);
void umsim_run_use_policy(UmsimRun *run, const char *name_or_file);
void umsim_run_use_checks(UmsimRun *run, bool checks);

/* As --set and -c; later ones override earlier ones. --gpus is the key "run.gpus", and so on. */
void umsim_run_set(UmsimRun *run, const char *key, const char *value);
void umsim_run_set_from_file(UmsimRun *run, const char *file);

/* As --plugin; or a descriptor of the program's own, which must outlive the run. */
void umsim_run_add_plugin(UmsimRun *run, const char *file);
void umsim_run_add_policy(UmsimRun *run, const UmsimPolicy *policy);

/* May be called again after changes; the trace is read only once. */
UmsimStatus umsim_run_replay(UmsimRun *run);

/* The rest describe the latest replay, and their strings last until the next. */

/* Why it failed, or null. */
const char *umsim_run_error(const UmsimRun *run);

/* The result as `run --json` gives it, or null. */
const char *umsim_run_json(UmsimRun *run);

/* By dotted name, such as "job_time_ns" or "kernels.0.time_ns". NaN or null if there is none. */
double umsim_run_number(const UmsimRun *run, const char *name);
const char *umsim_run_text(const UmsimRun *run, const char *name);

/* Of a list, such as "kernels" or "warnings"; 0 if there is none. */
size_t umsim_run_length(const UmsimRun *run, const char *name);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

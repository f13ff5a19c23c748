#include "benchmarks/measure.h"

#include "sim/config/setting.h"
#include "sim/io/json_path.h"
#include "traces/trace_file.h"

#include <ftw.h>
#include <math.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static void limit_time(void *seconds)
{
    rlim_t most = GPOINTER_TO_UINT(seconds);
    if (most)
        setrlimit(RLIMIT_CPU, &(struct rlimit){most, most});
}

static double link_bytes_of(const json_t *result)
{
    double bytes = 0;
    const json_t *pairs = json_at(result, "traffic");
    for (size_t i = 0; i < json_array_size(pairs); i++)
        bytes += json_number_at(json_array_get(pairs, i), "copied_bytes") +
                 json_number_at(json_array_get(pairs, i), "remote_bytes");
    return bytes;
}

Measured measure_within(const char *umsim, const char *trace, const char *options,
                        unsigned most_seconds)
{
    g_autofree char *program = g_shell_quote(umsim), *operand = g_shell_quote(trace);
    g_autofree char *line = g_strdup_printf("%s run %s --json - %s", program, operand, options);
    g_auto(GStrv) arguments = NULL;
    GPid child = 0;
    int output = -1, status = 0;
    if (!g_shell_parse_argv(line, NULL, &arguments, NULL) ||
        !g_spawn_async_with_pipes(
            NULL, arguments, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL,
            limit_time, GUINT_TO_POINTER(most_seconds), &child, NULL, &output, NULL, NULL))
        g_error("cannot start %s", line);
    FILE *stream = fdopen(output, "r");
    g_autoptr(json_t) result = json_loadf(stream, 0, NULL);
    fclose(stream);
    struct rusage usage;
    bool has_ended = wait4(child, &status, 0, &usage) == child;
    if (has_ended && most_seconds && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        return (Measured){0};
    if (!has_ended || status || !result)
        g_error("%s failed", line);
    return (Measured){seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
                      (double)usage.ru_maxrss / 1024,
                      json_number_at(result, "accesses.total"),
                      json_number_at(result, "faults.gpu"),
                      json_number_at(result, "job_time_ns"),
                      json_number_at(result, "faults.gpu_batches"),
                      json_number_or(result, "extrapolated.launches", 0),
                      link_bytes_of(result)};
}

Measured measure_run(const char *umsim, const char *trace, const char *options)
{
    return measure_within(umsim, trace, options, 0);
}

char *measure_make_scratch(void)
{
    char *scratch = g_dir_make_tmp("umsim-benchmark-XXXXXX", NULL);
    if (!scratch)
        g_error("cannot make a temporary folder");
    g_autofree char *cache = g_build_filename(scratch, "cache", NULL);
    g_setenv("UMSIM_CACHE", cache, TRUE);
    return scratch;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED)
{
    return remove(path);
}

void measure_remove_scratch(const char *scratch)
{
    nftw(scratch, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

void measure_empty_cache(const char *scratch)
{
    g_autofree char *cache = g_build_filename(scratch, "cache", NULL);
    measure_remove_scratch(cache);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char *measure_convert_trace(const char *path, const char *scratch)
{
    g_autofree char *name = g_path_get_basename(path);
    char *binary = g_strdup_printf("%s/%.*s.umt", scratch, (int)strcspn(name, "."), name);
    g_autoptr(Trace) trace = trace_open(path, false, NULL);
    if (!trace || !trace_save(trace, binary, NULL))
        g_error("cannot convert %s", path);
    return binary;
}

GPtrArray *measure_convert_traces(const char *path, const char *scratch)
{
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    GPtrArray *converted = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        if (!strstr(name, ".umt"))
            continue;
        g_autofree char *source = g_build_filename(path, name, NULL);
        g_ptr_array_add(converted, measure_convert_trace(source, scratch));
    }
    if (!converted->len)
        g_error("%s holds no traces", path);
    g_ptr_array_sort(converted, compare_paths);
    return converted;
}

static int compare_values(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double quantile_of(GArray *values, double share)
{
    g_array_sort(values, compare_values);
    return values->len ? g_array_index(values, double, (guint)ceil(share * values->len) - 1)
                       : (double)NAN;
}

double geometric_mean_of(const GArray *values)
{
    double logs = 0;
    for (guint i = 0; i < values->len; i++)
        logs += log(g_array_index(values, double, i));
    return exp(logs / values->len);
}

void measure_on_one_core(void)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

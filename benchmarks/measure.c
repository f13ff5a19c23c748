#include "benchmarks/measure.h"

#include "sim/config/setting.h"
#include "sim/io/json_path.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

Measured measure_run(const char *umsim, const char *trace, const char *options)
{
    g_autofree char *program = g_shell_quote(umsim), *operand = g_shell_quote(trace);
    g_autofree char *line = g_strdup_printf("%s run %s --json - %s", program, operand, options);
    g_auto(GStrv) arguments = NULL;
    GPid child = 0;
    int output = -1, status = 0;
    if (!g_shell_parse_argv(line, NULL, &arguments, NULL) ||
        !g_spawn_async_with_pipes(NULL, arguments, NULL,
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                                  NULL, &child, NULL, &output, NULL, NULL))
        g_error("cannot start %s", line);
    FILE *stream = fdopen(output, "r");
    g_autoptr(json_t) result = json_loadf(stream, 0, NULL);
    fclose(stream);
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) != child || status || !result)
        g_error("%s failed", line);
    return (Measured){seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
                      (double)usage.ru_maxrss / 1024, json_number_at(result, "accesses.total"),
                      json_number_at(result, "faults.gpu"), json_number_at(result, "job_time_ns")};
}

void measure_on_one_core(void)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET((size_t)sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
}

#include "tests/support/command.h"

#include <sys/wait.h>

enum { STATUS_OF_SIGNALS = 128 };

void outcome_clear(Outcome *outcome)
{
    g_free(outcome->out);
    g_free(outcome->err);
}

G_GNUC_PRINTF(1, 0) static Outcome run_line(const char *format, va_list arguments)
{
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    g_autofree char *folder = scratch_path(".");
    g_autofree char *path = g_strconcat(BUILD_ROOT ":", g_getenv("PATH"), NULL);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PATH", path, true);
    char *words[] = {"/bin/sh", "-c", line, NULL};
    Outcome outcome = {0};
    int wait_status = 0;
    g_autoptr(GError) error = NULL;
    g_spawn_sync(folder, words, environment, G_SPAWN_DEFAULT, NULL, NULL, &outcome.out,
                 &outcome.err, &wait_status, &error);
    assert_no_error(error);
    outcome.status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
                                            : STATUS_OF_SIGNALS + WTERMSIG(wait_status);
    return outcome;
}

G_GNUC_PRINTF(1, 0) static char *output_of_line(const char *format, va_list arguments)
{
    g_auto(Outcome) outcome = run_line(format, arguments);
    assert_status(outcome, 0);
    return g_steal_pointer(&outcome.out);
}

Outcome shell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Outcome outcome = run_line(format, arguments);
    va_end(arguments);
    return outcome;
}

char *shell_output(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *output = output_of_line(format, arguments);
    va_end(arguments);
    return output;
}

json_t *shell_json(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *output = output_of_line(format, arguments);
    va_end(arguments);
    json_error_t error;
    json_t *value = json_loads(output, 0, &error);
    ck_assert_msg(value, "%s in: %.500s", error.text, output);
    return value;
}

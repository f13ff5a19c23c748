#include "cli/out_of_memory.h"

#include "sim/io/output_file.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

G_GNUC_NORETURN static void give_up(void)
{
    static const char message[] = "umsim: not enough memory for this run\n";
    output_files_abandon();
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(SIM_ERROR_RUN);
}

static void log_message(const char *domain, GLogLevelFlags level, const char *message, void *user)
{
    if (level & G_LOG_LEVEL_ERROR && (errno == ENOMEM || strstr(message, "failed to allocate")))
        give_up();
    g_log_default_handler(domain, level, message, user);
}

/* The slice allocator aborts by itself, and so does GLib if it cannot even format its message. */
static void on_abort(int signal_number)
{
    if (errno == ENOMEM)
        give_up();
    raise(signal_number);
}

void handle_out_of_memory(void)
{
    /* Jansson would otherwise leave out, in silence, what it has no room for. */
    json_set_alloc_funcs(g_malloc, g_free);
    g_log_set_default_handler(log_message, NULL);
    struct sigaction action = {.sa_handler = on_abort, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGABRT, &action, NULL);
    sigaction(SIGTRAP, &action, NULL);
}

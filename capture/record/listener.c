#include "capture/record/listener.h"

#include "sim/io/signals.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MS = 20, STATUS_OF_SIGNALS = 128 };

typedef struct {
    FILE *stream;
    const Listener *listener;
    void *process;
    Message message;
    char payload[LARGEST_PAYLOAD_BYTES + 1] __attribute__((aligned(8)));
} Connection;

const char *received_text(Received received, size_t *offset)
{
    const char *text = received.payload + MIN(*offset, received.message->payload_bytes);
    *offset += strlen(text) + 1;
    return text;
}

static bool receive(Connection *connection)
{
    const Message *message = &connection->message;
    if (!fread(&connection->message, sizeof *message, 1, connection->stream) ||
        message->payload_bytes > LARGEST_PAYLOAD_BYTES)
        return false;
    connection->payload[message->payload_bytes] = '\0';
    return fread(connection->payload, 1, message->payload_bytes, connection->stream) ==
           message->payload_bytes;
}

static void *hear(void *data)
{
    g_autofree Connection *connection = data;
    while (connection->process && receive(connection) &&
           connection->listener->on_message(connection->process,
                                            (Received){&connection->message, connection->payload}))
        continue;
    fclose(connection->stream);
    return NULL;
}

static void greet(int server, const Listener *listener, GPtrArray *threads)
{
    int descriptor = accept4(server, NULL, NULL, SOCK_CLOEXEC);
    if (descriptor < 0)
        return;
    Connection *connection = g_new0(Connection, 1);
    connection->stream = fdopen(descriptor, "r");
    connection->listener = listener;
    if (receive(connection) && connection->message.kind == MESSAGE_HELLO)
        connection->process = listener->on_hello(listener->user, connection->payload);
    g_ptr_array_add(threads, g_thread_new("recorder", hear, connection));
}

static int open_server(const char *path, GError **error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path) {
        fail_input(error, "%s: too long for a socket's name; set TMPDIR to a shorter one", path);
        return -1;
    }
    int server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server >= 0 && bind(server, (const struct sockaddr *)&address, sizeof address) == 0 &&
        listen(server, SOMAXCONN) == 0)
        return server;
    fail_run(error, "%s: cannot listen: %s", path, g_strerror(errno));
    if (server >= 0)
        close(server);
    return -1;
}

static volatile sig_atomic_t child;

/* The program decides whether to end, and the recorder stays to finish the trace. What the terminal
 * sends has reached the program already. */
static void pass_on(int signal_number, siginfo_t *sender, void *unused G_GNUC_UNUSED)
{
    if (sender->si_code != SI_KERNEL && child)
        kill(child, signal_number);
}

/* umsim ignores these, which the program must not inherit. */
static void restore_signals(void *unused G_GNUC_UNUSED)
{
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
}

static int hear_all(int server, const Listener *listener)
{
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    int status = 0;
    for (bool is_waiting = true; child || is_waiting;) {
        if (child && waitpid(child, &status, WNOHANG) != 0)
            child = 0;
        is_waiting = poll(&(struct pollfd){server, POLLIN, 0}, 1, child ? POLL_MS : 0) > 0;
        if (is_waiting)
            greet(server, listener, threads);
    }
    close(server);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    return WIFSIGNALED(status) ? STATUS_OF_SIGNALS + WTERMSIG(status) : WEXITSTATUS(status);
}

int listen_to_command(char **command, GStrv environment, const char *folder, bool is_quiet,
                      const Listener *listener, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "socket", NULL);
    g_auto(GStrv) with_socket = g_environ_setenv(g_strdupv(environment), ENV_SOCKET, path, TRUE);
    int server = open_server(path, error), status = 0;
    if (server < 0)
        return 0;
    /* The second run gets the first's input only if that can be read again. */
    bool has_input = !is_quiet || (!isatty(STDIN_FILENO) && lseek(STDIN_FILENO, 0, SEEK_SET) == 0);
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                        G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
                        (has_input ? G_SPAWN_CHILD_INHERITS_STDIN : 0U) |
                        (is_quiet ? G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL : 0U);
    GPid pid = 0;
    g_autoptr(GError) cause = NULL;
    signals_catch_endings(
        (struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART});
    if (g_spawn_async(NULL, command, with_socket, flags, restore_signals, NULL, &pid, &cause)) {
        child = pid;
        status = hear_all(server, listener);
    } else {
        fail_input(error, "%s: cannot start it: %s", command[0], cause->message);
        close(server);
    }
    unlink(path);
    return status;
}

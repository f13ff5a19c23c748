#include "capture/client/channel.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { LONGEST_TEXT_BYTES = 1 << 14 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int connection = -1;
static atomic_bool is_closed;

static void send_all(const void *data, size_t bytes)
{
    for (const char *next = data; bytes && !is_closed;) {
        ssize_t sent = send(connection, next, bytes, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            is_closed = true;
        next += sent > 0 ? sent : 0;
        bytes -= sent > 0 ? (size_t)sent : 0;
    }
}

static void put(Message message, const void *payload, size_t bytes)
{
    message.payload_bytes = (uint32_t)bytes;
    send_all(&message, sizeof message);
    send_all(payload, bytes);
}

/* As torchrun, Open MPI, MPICH and srun give it. */
static const char *rank_of_process(void)
{
    static const char *const names[][2] = {{"RANK", "WORLD_SIZE"},
                                           {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                           {"PMI_RANK", "PMI_SIZE"},
                                           {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *rank = getenv(names[i][0]), *size = getenv(names[i][1]);
        if (rank && size && strcmp(size, "1") != 0)
            return rank;
    }
    return "";
}

/* CUDA does not survive a fork, and the child must not keep the parent's trace open. */
static void leave_in_child(void)
{
    close(connection);
    is_closed = true;
}

static void connect_to_recorder(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const char *path = getenv(ENV_SOCKET), *rank = rank_of_process();
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path ? path : "");
    connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(connection, (const struct sockaddr *)&address, sizeof address) != 0) {
        fprintf(stderr, "umsim: process %d is not recorded, as it cannot reach the recorder: %s\n",
                getpid(), strerror(errno));
        is_closed = true;
    }
    pthread_atfork(NULL, NULL, leave_in_child);
    put((Message){.kind = MESSAGE_HELLO}, rank, strlen(rank) + 1);
}

void channel_send(Message message, const void *payload, size_t bytes)
{
    if (is_closed)
        return;
    int programs_errno = errno;
    pthread_mutex_lock(&lock);
    if (connection < 0)
        connect_to_recorder();
    put(message, payload, bytes);
    if (message.kind == MESSAGE_FAILURE || message.kind == MESSAGE_GOODBYE)
        is_closed = true;
    pthread_mutex_unlock(&lock);
    errno = programs_errno;
}

void channel_send_texts(Message message, const char *const *texts)
{
    char *payload = NULL;
    size_t bytes = 0;
    FILE *stream = open_memstream(&payload, &bytes);
    for (; *texts; texts++)
        fprintf(stream, "%.*s%c", LONGEST_TEXT_BYTES, *texts, '\0');
    fclose(stream);
    channel_send(message, payload, bytes);
    free(payload);
}

void channel_say(MessageKind kind, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    channel_send((Message){.kind = kind}, text, strlen(text) + 1);
}

bool channel_is_closed(void)
{
    return is_closed;
}

void channel_say_goodbye(void)
{
    if (connection >= 0)
        channel_send((Message){.kind = MESSAGE_GOODBYE}, NULL, 0);
}

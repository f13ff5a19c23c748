/* Runs a command, and hears what each of its processes sends. */
#pragma once

#include "capture/protocol.h"
#include "sim/error.h"

typedef struct {
    const Message *message;
    const char *payload; /* with a null after it */
} Received;

typedef struct {
    void *user;
    /* One at a time. Returns the state of that process, or null to ignore it. */
    void *(*on_hello)(void *user, const char *rank);
    /* In a thread for each process. False hangs up. */
    bool (*on_message)(void *process, Received received);
} Listener;

/* Each call takes the next text of the payload, or "" after the last. */
const char *received_text(Received received, size_t *offset);

/* The socket is made in `folder`. With `is_quiet`, the command's output is discarded. Returns its
 * exit status as a shell would give it, once every process has hung up. */
int listen_to_command(char **command, GStrv environment, const char *folder, bool is_quiet,
                      const Listener *listener, GError **error);

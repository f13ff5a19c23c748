/* A thread of ours in the program's process, which takes none of the program's signals. */
#pragma once

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

static inline bool start_quiet_thread(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool has_started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_started;
}

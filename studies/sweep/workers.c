#include "studies/sweep/workers.h"

#include "models/replay/replay.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MESSAGE_BYTES = 4000, TICK_NS = 200000000 };

typedef struct {
    pid_t process; /* 0 when idle */
    size_t task;
    atomic_uint progress;
    bool returned; /* a plug-in may call exit(0) */
    int error_code;
    char message[MESSAGE_BYTES];
} Slot;

typedef struct {
    const Workers *workers;
    Slot *slots;
    size_t started, finished;
    bool stopping;
    sigset_t usual_signals;
} Crew;

void *workers_share(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        g_error("cannot map %zu bytes: %s", bytes, g_strerror(errno));
    return memory;
}

void workers_unshare(void *memory, size_t bytes)
{
    munmap(memory, bytes);
}

G_GNUC_NORETURN static void work(const Crew *crew, Slot *slot, pid_t parent)
{
    const Workers *workers = crew->workers;
    /* Nothing outlives a sweep that is killed. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(SIM_ERROR_RUN);
    sigprocmask(SIG_SETMASK, &crew->usual_signals, NULL);
    uint64_t timeout_us = divide_up(workers->timeout_ps, PS_PER_US);
    struct itimerval timer = {.it_value = {(time_t)(timeout_us / G_USEC_PER_SEC),
                                           (suseconds_t)(timeout_us % G_USEC_PER_SEC)}};
    signal(SIGALRM, SIG_DFL);
    setitimer(ITIMER_REAL, &timer, NULL);
    GError *error = NULL;
    if (!workers->work(workers->user, slot->task, &slot->progress, &error)) {
        slot->error_code = error->code;
        g_strlcpy(slot->message, error->message, sizeof slot->message);
    }
    slot->returned = true;
    fflush(stdout);
    _exit(0);
}

static bool start_task(Crew *crew, Slot *slot, GError **error)
{
    if (crew->workers->prepare &&
        !crew->workers->prepare(crew->workers->user, crew->started, error))
        return false;
    *slot = (Slot){.task = crew->started};
    pid_t parent = getpid(), process = fork();
    if (process < 0)
        return fail_run(error, "cannot start a process: %s", g_strerror(errno));
    if (!process)
        work(crew, slot, parent);
    slot->process = process;
    crew->started++;
    return true;
}

static bool finish_task(Crew *crew, Slot *slot, int status, GError **error)
{
    const Workers *workers = crew->workers;
    g_autoptr(GError) cause = NULL;
    g_autofree char *limit = quantity_format(workers->timeout_ps, UNIT_TIME);
    bool timed_out = !slot->returned && WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    if (timed_out)
        fail_run(&cause, "it took longer than the timeout of %s", limit);
    else if (!slot->returned && WIFSIGNALED(status))
        fail_run(&cause, "its process was ended by signal %d (%s)", WTERMSIG(status),
                 g_strsignal(WTERMSIG(status)));
    else if (!slot->returned && WEXITSTATUS(status) == SIM_ERROR_RUN)
        fail_run(&cause, "its process exited with status %d, as one that is out of memory does",
                 SIM_ERROR_RUN);
    else if (!slot->returned)
        fail_run(&cause, "its process exited with status %d", WEXITSTATUS(status));
    else if (slot->error_code)
        sim_error_set(&cause, (SimErrorCode)slot->error_code, "%s", slot->message);
    slot->process = 0;
    crew->finished++;
    return workers->finish(workers->user, slot->task, &(TaskOutcome){timed_out, cause}, error);
}

static void tend_slots(Crew *crew, GError **error)
{
    const Workers *workers = crew->workers;
    double partial = 0;
    for (Slot *slot = crew->slots; slot < crew->slots + workers->at_once; slot++) {
        int status = 0;
        if (slot->process && waitpid(slot->process, &status, WNOHANG) == slot->process)
            crew->stopping |= !finish_task(crew, slot, status, error);
        if (!slot->process && !crew->stopping && crew->started < workers->count)
            crew->stopping |= !start_task(crew, slot, error);
        if (slot->process)
            partial += (double)atomic_load(&slot->progress) / PROGRESS_DONE;
    }
    workers->tick(workers->user, ((double)crew->finished + partial) / (double)workers->count);
}

bool workers_run(const Workers *workers, GError **error)
{
    if (!workers->count)
        return true;
    Crew crew = {.workers = workers, .slots = workers_share(workers->at_once * sizeof(Slot))};
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    /* Were it inherited as ignored, ended processes could not be waited for. */
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &child_ended, &crew.usual_signals);
    fflush(stdout);
    for (tend_slots(&crew, error); crew.finished < crew.started; tend_slots(&crew, error))
        sigtimedwait(&child_ended, NULL, &(struct timespec){0, TICK_NS});
    sigprocmask(SIG_SETMASK, &crew.usual_signals, NULL);
    workers_unshare(crew.slots, workers->at_once * sizeof(Slot));
    return !crew.stopping;
}

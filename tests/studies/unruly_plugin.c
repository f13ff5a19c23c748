/* A plug-in for the tests of studies. It adds a line to the file `simulated` for each run, and the
 * run whose `unruly.number` is N misbehaves as the file `order-N` says. */
#include <umsim/policy.h>

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void act(UmsimContext *context)
{
    char name[32], order[32] = "";
    snprintf(name, sizeof name, "order-%u", (unsigned)umsim_parameter(context, 0));
    FILE *file = fopen(name, "r");
    if (file && fscanf(file, "%31s", order) == 1) {
        if (!strcmp(order, "kill-sweep"))
            kill(getppid(), SIGKILL);
        if (!strcmp(order, "crash"))
            raise(SIGKILL);
        if (!strcmp(order, "exit"))
            _exit(0);
        pause();
    }
    FILE *log = fopen("simulated", "a");
    fprintf(log, "%s\n", name + strlen("order-"));
    fclose(log);
}

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    (void)fault;
    bool *has_acted = umsim_state(context);
    if (!*has_acted)
        act(context);
    *has_acted = true;
}

static const UmsimPolicy unruly = {
    UMSIM_POLICY_HEADER,
    .name = "unruly",
    .summary = "Prefetches nothing, and misbehaves on request",
    .parameters = (const UmsimParameter[]){{"number", UMSIM_COUNT, "0", 0, 20, "Of the run"}, {0}},
    .state_bytes = sizeof(bool),
    .prefetch = prefetch,
};

UMSIM_PLUGIN(&unruly);

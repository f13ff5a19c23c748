/* The policies in use in one replay, from their start to their finish. dispatch/ calls their hooks,
 * and api/ has the functions that they call. */
#pragma once

#include "models/policy_runtime/decision_log.h"
#include "models/policy_runtime/oracle/future.h"
#include "models/policy_runtime/oracle/program_index.h"
#include "models/policy_runtime/timers.h"

enum { MOST_POLICIES = 16 };

typedef struct {
    Config *config;
    const PolicyCatalog *catalog;
    uint64_t seed;
    /* In an oracle pass all memory is ideal, and the only policies are those that place work. */
    bool is_oracle_pass;
} RuntimeOptions;

/* Who waits for the hooks that are running, and so pays the time that they charge. */
typedef enum {
    NOBODY_WAITS,
    THREAD_WAITS, /* a driver thread, or the program in a call of the driver */
    FAULT_WAITS,  /* such a thread, for a decision: umsim_hold_fault applies */
    LAUNCH_WAITS, /* umsim_hold_launch applies */
} Waiter;

/* A launch has been given its worker, when the hook had charged so much. */
typedef struct {
    UmsimLaunch *launch;
    uint64_t charged_ps;
} Placement;

/* What one call of `dispatch` may place, and has placed. */
typedef struct {
    uint32_t workers;
    GHashTable *unplaced; /* a set of UmsimLaunch */
    GArray *placements;   /* Placement */
} PlacingRound;

struct PolicyRuntime {
    PolicyWorld world;
    RuntimeOptions options;
    bool is_starting, has_finished;
    UmsimContext *all[MOST_POLICIES];
    unsigned count;
    UmsimContext *roles[POLICY_ROLES]; /* null for none */
    UmsimContext *invalidator; /* of the one or two translation policies, that with `invalidate` */
    Timers timers;
    DecisionLog decisions;

    /* The hooks that are running, if a thread waits for them: see runtime_open_toll. */
    Waiter waiter;
    Toll toll;
    const PlacingRound *placing; /* null unless `dispatch` is running */

    ProgramIndex *program;               /* null until a policy asks */
    Touches *cta_touches[MOST_POLICIES]; /* each policy's latest answer */
    Future *future;                      /* null unless a policy needs it */
};

/* Starts the policies that the configuration names. */
PolicyRuntime *runtime_new(const PolicyWorld *world, const RuntimeOptions *options, GError **error);
void runtime_free(PolicyRuntime *runtime);

/* Calls each policy's `finish`, once only. A runtime that is freed without this does it then, since
 * a policy may have things of its own to release. */
void runtime_finish(PolicyRuntime *runtime);

/* Starts a policy, unless it is in use already. `role` is POLICY_ROLES for any. */
UmsimContext *runtime_bring_in(PolicyRuntime *runtime, const char *name, PolicyRole role,
                               GError **error);

void runtime_reset_counters(PolicyRuntime *runtime);

/* Each policy's figures of one kind, under its name. `gpu` is for FIGURES_OF_GPU. */
json_t *runtime_figures_json(const PolicyRuntime *runtime, FigureKind kind, UmsimProcessor gpu);

double runtime_energy_pj(const PolicyRuntime *runtime);

/* What hooks charge between these two calls makes up the toll. */
static inline void runtime_open_toll(PolicyRuntime *runtime, Waiter waiter)
{
    runtime->waiter = waiter;
    runtime->toll = (Toll){0};
}

static inline Toll runtime_close_toll(PolicyRuntime *runtime)
{
    runtime->waiter = NOBODY_WAITS;
    return runtime->toll;
}

/* Calls the hook of every policy that has it. */
#define RUNTIME_NOTIFY(runtime, hook, event)                                                       \
    do {                                                                                           \
        for (unsigned index_ = 0; index_ < (runtime)->count; index_++)                             \
            if ((runtime)->all[index_]->policy.hook)                                               \
                (runtime)->all[index_]->policy.hook((runtime)->all[index_], event);                \
    } while (0)

static inline bool runtime_sees_accesses(const PolicyRuntime *runtime)
{
    bool any = false;
    for (unsigned i = 0; i < runtime->count; i++)
        any |= runtime->all[i]->policy.on_access != NULL;
    return any;
}

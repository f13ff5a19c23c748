/* The policies in use in one replay, and their private state. */
#pragma once

#include "models/hardware/fabric/topology.h"
#include "models/policy_runtime/catalog.h"
#include "models/policy_runtime/frame_queues.h"
#include "sim/random.h"

typedef struct Driver Driver;

enum { MOST_POLICIES = 16 };

struct UmsimContext {
    UmsimPolicy policy;
    const CatalogEntry *entry;
    Driver *driver;
    unsigned index;
    uint64_t *parameters, *counters;
    void *state;
    GArray *frame_states[MOST_PROCESSORS];
    FrameQueues *frame_queues[MOST_PROCESSORS];
    Random random;
    bool has_started;
};

typedef struct {
    UmsimContext *all[MOST_POLICIES];
    unsigned count;
    UmsimContext *roles[POLICY_ROLES]; /* null for none */
    GPtrArray *owned;                  /* freed when the replay ends */
    GPtrArray *allocation_states;      /* by index plus one; the stand-in's come first */
    GQueue timers;
    /* Set only while the policies start. */
    Config *config;
    const PolicyCatalog *catalog;
    uint64_t seed;
} PolicyHost;

bool policy_host_start(Driver *driver, Config *config, const PolicyCatalog *catalog, uint64_t seed,
                       GError **error);
void policy_host_stop(PolicyHost *host);

bool policy_host_sees_accesses(const PolicyHost *host);
bool policy_host_needs(const PolicyHost *host, uint64_t need);

/* Fails the replay unless the policy's descriptor has one of the needs. */
bool policy_declares(UmsimContext *context, uint64_t needs, const char *service);

void policy_host_reset_counters(PolicyHost *host);

/* Each policy's counters, under its name. */
json_t *policy_host_counters_json(const PolicyHost *host);

/* Sends news to every policy that has the hook. */
#define POLICIES_TELL(host, hook, event)                                                           \
    for (UmsimContext *const *listener = (host)->all; listener < (host)->all + (host)->count;      \
         listener++)                                                                               \
        if ((*listener)->policy.hook)                                                              \
    (*listener)->policy.hook(*listener, event)

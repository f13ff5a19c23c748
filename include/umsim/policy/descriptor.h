/* The descriptor that makes a policy: its name, parameters and hooks. */
#ifndef UMSIM_POLICY_DESCRIPTOR_H
#define UMSIM_POLICY_DESCRIPTOR_H

#include "caches.h"
#include "eviction.h"
#include "launches.h"
#include "links.h"
#include "paging.h"
#include "scheduling.h"
#include "translation.h"

UMSIM_BEGIN_DECLARATIONS

#define UMSIM_POLICY_INTERFACE 1

typedef enum {
    UMSIM_COUNT,
    UMSIM_BYTES,
    UMSIM_TIME,      /* picoseconds */
    UMSIM_BANDWIDTH, /* bytes per second */
    UMSIM_RATIO,     /* millionths */
    UMSIM_SWITCH,    /* 0 or 1 */
    UMSIM_TEXT,      /* see umsim_parameter_text */
} UmsimUnit;

/* Becomes the configuration key POLICY.NAME. */
typedef struct {
    const char *name;
    UmsimUnit unit;
    const char *default_value; /* as a user would type it: "64KiB", "500us", "51%", "on" */
    uint64_t least, most;
    const char *description;
} UmsimParameter;

/* What a design assumes beyond today's driver, so that users compare like with like. */
enum {
    UMSIM_NEEDS_HARDWARE = 1, /* that GPUs do not have */
    UMSIM_NEEDS_COMPILER = 2, /* to say what kernels touch: umsim_kernel_touches and its like */
    UMSIM_NEEDS_FUTURE = 4,   /* those, and umsim_next_use; an oracle pass runs first */
    UMSIM_IS_BOUND = 8,       /* it shows what is left to win, and cannot be built */
};

struct UmsimPolicy {
    unsigned interface_version;
    size_t descriptor_bytes;

    const char *name;
    const char *summary;
    const char *paper;
    const UmsimParameter *parameters; /* ended by one with no name */
    const char *const *counters;      /* null-terminated; they appear in results */

    /* Private state, zeroed at first. */
    size_t state_bytes;
    size_t allocation_state_bytes;
    size_t block_state_bytes;
    size_t page_state_bytes;
    size_t frame_state_bytes;
    size_t kernel_state_bytes;

    /* `start` runs before anything is simulated, and `finish` after the program has ended. */
    void (*start)(UmsimContext *context);
    void (*finish)(UmsimContext *context);

    /* Decisions. Each is asked of the policy that the configuration names for its role. */
    void (*allocate)(UmsimContext *context, UmsimAllocation *allocation); /* policy.placement */
    void (*place)(UmsimContext *context, UmsimFault *fault);              /* policy.placement */
    void (*schedule)(UmsimContext *context, UmsimSchedule *schedule);     /* policy.scheduler */
    void (*throttle)(UmsimContext *context, UmsimFault *fault);           /* policy.thrashing */
    void (*migrate)(UmsimContext *context, UmsimFault *fault);            /* policy.migration */
    void (*replicate)(UmsimContext *context, UmsimFault *fault);          /* policy.replication */
    void (*prefetch)(UmsimContext *context, UmsimFault *fault);           /* policy.prefetch */
    void (*evict)(UmsimContext *context, UmsimEviction *eviction);        /* policy.eviction */

    /* Notifications, which every policy in use gets. */
    void (*on_frame)(UmsimContext *context, const UmsimFrameEvent *event);
    void (*on_move)(UmsimContext *context, const UmsimMove *move);
    void (*on_revocation)(UmsimContext *context, const UmsimRevocation *revocation);
    void (*on_free)(UmsimContext *context, const UmsimAllocation *allocation);
    void (*on_launch)(UmsimContext *context, const UmsimKernelEvent *event);
    void (*on_cta_end)(UmsimContext *context, const UmsimKernelEvent *event);
    void (*on_kernel_end)(UmsimContext *context, const UmsimKernelEvent *event);
    void (*on_timer)(UmsimContext *context, uint64_t tag);
    /* A driver sees faults, not hits. Having this hook declares hardware that reports every access,
     * and only then does the replay pay for it. */
    void (*on_access)(UmsimContext *context, const UmsimAccess *access);

    uint64_t needs; /* UMSIM_NEEDS_... and UMSIM_IS_BOUND */

    void (*on_batch)(UmsimContext *context, const UmsimBatch *batch);

    /* Decisions in hardware. Like `on_access`, they declare it, and cost time only where used. */
    void (*cache)(UmsimContext *context, UmsimRequest *request); /* policy.remote_cache */
    void (*send)(UmsimContext *context, UmsimRequest *request);  /* policy.link */
    void (*translate)(UmsimContext *context,
                      UmsimTranslation *translation); /* policy.translation */
    void (*invalidate)(UmsimContext *context,
                       UmsimInvalidation *invalidation); /* policy.translation */
    void (*on_fence)(UmsimContext *context, UmsimFence *fence);

    void (*dispatch)(UmsimContext *context, const UmsimDispatch *dispatch); /* policy.launch */
    size_t launch_state_bytes;

    void (*size_copy)(UmsimContext *context, UmsimCopy *copy); /* policy.link; in hardware */

    /* Null-terminated, like `counters`. Results give the first for each GPU, and as sums. */
    const char *const *gpu_counters;
    const char *const *histograms;
};

/* Every descriptor begins with this. */
#define UMSIM_POLICY_HEADER                                                                        \
    .interface_version = UMSIM_POLICY_INTERFACE, .descriptor_bytes = sizeof(UmsimPolicy)

/* A plug-in ends with this line, naming the address of each of its descriptors. */
#define UMSIM_PLUGIN(...) const UmsimPolicy *const umsim_plugin[] = {__VA_ARGS__, NULL}
extern const UmsimPolicy *const umsim_plugin[];

UMSIM_END_DECLARATIONS

#endif

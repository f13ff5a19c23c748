/* A policy's own things: its parameters, counters, private state, timers and delegates. */
#ifndef UMSIM_POLICY_CONTEXT_H
#define UMSIM_POLICY_CONTEXT_H

#include "pages.h"

UMSIM_BEGIN_DECLARATIONS

/* One policy within one replay. Every hook receives it, and most functions take it. */
typedef struct UmsimContext UmsimContext;

typedef struct UmsimPolicy UmsimPolicy;

/* Parameters and counters are named by their position in the descriptor's lists. */
uint64_t umsim_parameter(const UmsimContext *context, unsigned index);
const char *umsim_parameter_text(const UmsimContext *context, unsigned index);
void umsim_count(UmsimContext *context, unsigned index, uint64_t amount);

/* Adds to one of the descriptor's `gpu_counters`; and a value to one of its `histograms`. */
void umsim_count_on(UmsimContext *context, UmsimProcessor gpu, unsigned index, uint64_t amount);
void umsim_sample(UmsimContext *context, unsigned index, uint64_t value);

/* What the design's own hardware costs, on all GPUs together. Each call adds to the result's
 * `energy.policies_nj`, or to its `storage_bytes`. */
void umsim_charge_energy(UmsimContext *context, double picojoules);
void umsim_declare_storage(UmsimContext *context, uint64_t bits);

/* Private state, of the sizes that the descriptor gives, and zeroed at first. */
void *umsim_state(UmsimContext *context);
void *umsim_block_state(UmsimContext *context, UmsimBlock *block);
void *umsim_page_state(UmsimContext *context, UmsimBlock *block, unsigned page);

/* A count for each processor, private to the policy and zero at first, for the GPU page (see
 * pages_per_gpu_page) that holds this one. */
uint32_t *umsim_page_counts(UmsimContext *context, UmsimBlock *block, unsigned page);

/* Zeroed memory that is freed when the replay ends. */
void *umsim_allocate(UmsimContext *context, size_t bytes);

/* The policy's own sequence of random numbers, seeded by run.seed. */
uint64_t umsim_random(UmsimContext *context);

uint64_t umsim_now_ps(const UmsimContext *context);
void umsim_set_timer(UmsimContext *context, uint64_t delay_ps, uint64_t tag);

/* Pays for the policy's own work in software. From a hook that the driver calls, that driver thread
 * takes so much longer. From `on_launch`, the kernel starts so much later. From any other hook
 * nobody waits, but the actions that are queued afterwards cannot start before the time has passed.
 */
void umsim_charge_time(UmsimContext *context, uint64_t time_ps);

/* Ends the replay with a message. The hook should then return. From `start`, this refuses the
 * configuration as bad input, before anything is simulated: say what to change. */
void umsim_fail(UmsimContext *context, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* From `start` only: brings in another policy, which is notified like any other. Ask it with,
 * say, umsim_policy_of(other)->prefetch(other, fault). An unknown name fails the replay, and
 * gives null. */
UmsimContext *umsim_delegate(UmsimContext *context, const char *name);

/* As umsim_delegate, but the policy must fill the role, such as "eviction". */
UmsimContext *umsim_delegate_role(UmsimContext *context, const char *role, const char *name);
const UmsimPolicy *umsim_policy_of(const UmsimContext *context);

/* From `start` only: the text of any key, such as "policy.scheduler". An unknown key fails the
 * replay, and gives "". */
const char *umsim_setting(UmsimContext *context, const char *key);

/* The instruction behind an access, request, translation or fault. All is zero where there is none,
 * as for the CPU and for access counters. */
typedef struct {
    bool is_known;
    bool writes;
    uint32_t launch; /* the kernel's index; UINT32_MAX in a fill or copy */
    uint32_t pc;     /* its low 32 bits */
    uint16_t sm;
    uint16_t warp; /* within the CTA; the first, of several that advance together */
    uint64_t cta;
} UmsimOrigin;

/* ---- The machine ---- */

typedef struct {
    unsigned gpu_count;
    unsigned sms_per_gpu;
    UmsimProcessors gpus;
    uint64_t page_bytes;
    unsigned pages_per_block;
    unsigned pages_per_frame;
    unsigned pages_per_gpu_page; /* that a fault brings at least: driver.migration_size */
    bool has_access_counters;
    uint64_t policy_step_ps; /* cost.policy_step: one table entry's worth of a policy's work */
} UmsimMachine;

const UmsimMachine *umsim_machine(const UmsimContext *context);

/* Pays for reading or updating this many entries of the policy's own tables, in software. */
static inline void umsim_charge_steps(UmsimContext *context, uint64_t steps)
{
    umsim_charge_time(context, steps * umsim_machine(context)->policy_step_ps);
}

/* Who can map the memory of `home`; and who does so over a fast link with native atomics. */
UmsimProcessors umsim_can_reach(const UmsimContext *context, UmsimProcessor home);
UmsimProcessors umsim_fast_to(const UmsimContext *context, UmsimProcessor home);

/* The bandwidth of the narrowest link on the way, or of the memory if the two are the same. */
uint64_t umsim_bandwidth(const UmsimContext *context, UmsimProcessor from, UmsimProcessor home);

UMSIM_END_DECLARATIONS

#endif

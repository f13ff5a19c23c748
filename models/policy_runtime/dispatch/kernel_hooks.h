/* The policies' part in one kernel launch: choosing a GPU for each CTA, and hearing how it goes. */
#pragma once

#include "models/policy_runtime/dispatch/cta_ledger.h"
#include "models/policy_runtime/runtime.h"

typedef struct {
    PolicyRuntime *runtime;
    UmsimKernel kernel;
    void *states[MOST_POLICIES];     /* each policy's kernel_state */
    uint64_t turns[MOST_PROCESSORS]; /* how often each GPU has been given CTAs */
    CtaLedger handed_out;
    bool sees_ctas_end;
} KernelHooks;

/* Tells the policies of the launch, and returns what the kernel must wait for. */
Toll kernel_hooks_launch(KernelHooks *hooks, PolicyRuntime *runtime, UmsimKernel kernel);
void kernel_hooks_clear(KernelHooks *hooks);

/* The range is empty if the GPU is to have no more for now. */
CtaRange kernel_hooks_schedule(KernelHooks *hooks, UmsimProcessor gpu, unsigned sm);

void kernel_hooks_end_ctas(const KernelHooks *hooks, UmsimProcessor gpu, CtaRange ctas);
void kernel_hooks_end(const KernelHooks *hooks);

#include "models/policy_runtime/dispatch/kernel_hooks.h"

/* Each policy gets its own state in the event. RUNTIME_NOTIFY has its position in `index_`. */
#define NOTIFY_OF_KERNEL(hooks, hook, gpu, cta)                                                    \
    RUNTIME_NOTIFY((hooks)->runtime, hook,                                                         \
                   (&(UmsimKernelEvent){&(hooks)->kernel, (hooks)->states[index_], gpu, cta}))

Toll kernel_hooks_launch(KernelHooks *hooks, PolicyRuntime *runtime, UmsimKernel kernel)
{
    *hooks = (KernelHooks){.runtime = runtime, .kernel = kernel, .handed_out = cta_ledger_new()};
    for (unsigned i = 0; i < runtime->count; i++) {
        hooks->states[i] = g_malloc0(runtime->all[i]->policy.kernel_state_bytes);
        hooks->sees_ctas_end |= runtime->all[i]->policy.on_cta_end != NULL;
    }
    runtime_open_toll(runtime, LAUNCH_WAITS);
    NOTIFY_OF_KERNEL(hooks, on_launch, UMSIM_NOWHERE, 0);
    return runtime_close_toll(runtime);
}

void kernel_hooks_clear(KernelHooks *hooks)
{
    for (int i = 0; i < MOST_POLICIES; i++)
        g_free(hooks->states[i]);
    cta_ledger_clear(&hooks->handed_out);
}

CtaRange kernel_hooks_schedule(KernelHooks *hooks, UmsimProcessor gpu, unsigned sm)
{
    UmsimContext *policy = hooks->runtime->roles[ROLE_SCHEDULER];
    const UmsimKernel *kernel = &hooks->kernel;
    UmsimSchedule schedule = {.kernel = kernel,
                              .kernel_state = hooks->states[policy->index],
                              .gpu = gpu,
                              .sm = sm,
                              .turn = hooks->turns[gpu],
                              .rank = processors_count(kernel->gpus & (UMSIM_ONLY(gpu) - 1)),
                              .ranks = processors_count(kernel->gpus)};
    policy->policy.schedule(policy, &schedule);
    hooks->turns[gpu] += schedule.cta_count != 0;
    CtaRange range = {schedule.first_cta, schedule.first_cta + schedule.cta_count};
    if (!schedule.cta_count ||
        (range.next < kernel->ctas && schedule.cta_count <= kernel->ctas - range.next &&
         cta_ledger_add(&hooks->handed_out, range)))
        return range;
    context_fail(policy,
                 "CTAs %" PRIu64 " to %" PRIu64
                 " of %s are outside its grid, or were handed out before",
                 range.next, range.end - 1, kernel->name);
    return (CtaRange){0};
}

void kernel_hooks_end_ctas(const KernelHooks *hooks, UmsimProcessor gpu, CtaRange ctas)
{
    for (uint64_t cta = ctas.next; hooks->sees_ctas_end && cta < ctas.end; cta++)
        NOTIFY_OF_KERNEL(hooks, on_cta_end, gpu, cta);
}

void kernel_hooks_end(const KernelHooks *hooks)
{
    NOTIFY_OF_KERNEL(hooks, on_kernel_end, UMSIM_NOWHERE, 0);
}

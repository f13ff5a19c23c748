#include "models/policy_runtime/dispatch/launch_hooks.h"

UmsimLaunch launch_hooks_describe(PolicyRuntime *runtime, uint64_t launch_index)
{
    UmsimContext *policy = runtime->roles[ROLE_LAUNCH];
    if (!runtime->program)
        runtime->program = program_index_new(&runtime->world);
    return (UmsimLaunch){
        .kernel = program_index_kernel(runtime->program, launch_index),
        .touches = touches_first(program_index_kernel_touches(runtime->program, launch_index)),
        .state = context_allocate(policy, policy->policy.launch_state_bytes),
        .worker = UMSIM_NO_WORKER,
        .start_ps = UMSIM_NEVER,
        .end_ps = UMSIM_NEVER};
}

uint64_t launch_hooks_dispatch(PolicyRuntime *runtime, const UmsimDispatch *dispatch,
                               const PlacingRound *round)
{
    UmsimContext *policy = runtime->roles[ROLE_LAUNCH];
    runtime->placing = round;
    runtime_open_toll(runtime, THREAD_WAITS);
    policy->policy.dispatch(policy, dispatch);
    runtime->placing = NULL;
    return runtime_close_toll(runtime).time_ps;
}

#include <umsim/policy.h>

typedef struct {
    uint64_t bandwidth[UMSIM_NOWHERE], total;
} State;

static void start(UmsimContext *context)
{
    State *state = umsim_state(context);
    uint64_t host_links = 0, host_memory = umsim_bandwidth(context, UMSIM_CPU, UMSIM_CPU);
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus) {
        state->total += state->bandwidth[gpu] = umsim_bandwidth(context, gpu, gpu);
        host_links += umsim_bandwidth(context, gpu, UMSIM_CPU);
    }
    state->total += state->bandwidth[UMSIM_CPU] =
        host_links < host_memory ? host_links : host_memory;
}

static UmsimProcessor draw_home(UmsimContext *context, const UmsimAllocation *allocation,
                                uint64_t address)
{
    (void)allocation, (void)address;
    const State *state = umsim_state(context);
    UmsimProcessor home = UMSIM_CPU;
    for (uint64_t draw = umsim_random(context) % state->total; draw >= state->bandwidth[home];
         home++)
        draw -= state->bandwidth[home];
    return home;
}

static void place(UmsimContext *context, UmsimFault *fault)
{
    umsim_place_block(context, fault, draw_home);
}

const UmsimPolicy bandwidth_aware_policy = {
    UMSIM_POLICY_HEADER,
    .name = "bandwidth-aware",
    .summary = "Pages are drawn to each memory, the host's too, in proportion to its bandwidth",
    .paper = "Agarwal et al., ASPLOS 2015",
    .state_bytes = sizeof(State),
    .start = start,
    .place = place,
};

#include <umsim/policy.h>

enum { VICTIMS };

static void start(UmsimContext *context)
{
    *(UmsimContext **)umsim_state(context) =
        umsim_delegate_role(context, "eviction", umsim_parameter_text(context, VICTIMS));
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    UmsimContext *victims = *(UmsimContext **)umsim_state(context);
    UmsimProcessor gpu = eviction->gpu;
    umsim_policy_of(victims)->evict(victims, eviction);
    UmsimProcessors peers = umsim_can_reach(context, gpu) & umsim_machine(context)->gpus;
    uint64_t best_bandwidth = 0;
    UMSIM_FOR_EACH_PROCESSOR (peer, peers & ~UMSIM_ONLY(gpu))
        if (umsim_frames_free(context, peer) &&
            umsim_bandwidth(context, gpu, peer) > best_bandwidth) {
            best_bandwidth = umsim_bandwidth(context, gpu, peer);
            eviction->destination = peer;
        }
}

const UmsimPolicy to_peer_policy = {
    UMSIM_POLICY_HEADER,
    .name = "to-peer",
    .summary = "Sends victims to the best-connected GPU that has room, or else to the host",
    .parameters =
        (const UmsimParameter[]){
            {"victims", UMSIM_TEXT, "fault-lru", 0, 0, "The eviction policy that picks victims"},
            {0},
        },
    .state_bytes = sizeof(UmsimContext *),
    .start = start,
    .evict = evict,
};

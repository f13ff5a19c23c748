#include <umsim/policy.h>

enum { VICTIMS, WATERMARK };

static void start(UmsimContext *context)
{
    *(UmsimContext **)umsim_state(context) =
        umsim_delegate_role(context, "eviction", umsim_parameter_text(context, VICTIMS));
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    UmsimContext *victims = *(UmsimContext **)umsim_state(context);
    umsim_policy_of(victims)->evict(victims, eviction);
}

static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    const UmsimMachine *machine = umsim_machine(context);
    uint64_t frame_bytes = machine->pages_per_frame * machine->page_bytes;
    uint64_t frames = (umsim_parameter(context, WATERMARK) + frame_bytes - 1) / frame_bytes;
    uint64_t most = umsim_frame_capacity(context, event->gpu) / 2;
    if (event->change == UMSIM_FRAME_FILLED)
        umsim_make_room(context, event->gpu, frames < most ? frames : most);
}

const UmsimPolicy proactive_policy = {
    UMSIM_POLICY_HEADER,
    .name = "proactive",
    .summary = "Evicts in the background to keep some memory free, so that faults need not wait",
    .paper = "Li et al., ASPLOS 2019 (ETC)",
    .parameters =
        (const UmsimParameter[]){
            {"victims", UMSIM_TEXT, "fault-lru", 0, 0, "The eviction policy that picks victims"},
            {"watermark", UMSIM_BYTES, "2MiB", 0, UINT64_C(1) << 40,
             "Kept free, up to half of the GPU's memory"},
            {0},
        },
    .state_bytes = sizeof(UmsimContext *),
    .start = start,
    .evict = evict,
    .on_frame = on_frame,
};

#include "blocks.h"

UmsimPages pages_with_copies(UmsimContext *context, const UmsimBlock *block)
{
    UmsimPages once = {{0}}, twice = {{0}};
    UMSIM_FOR_EACH_PROCESSOR (holder, umsim_machine(context)->gpus | UMSIM_ONLY(UMSIM_CPU)) {
        twice = umsim_pages_or(twice, umsim_pages_and(once, umsim_resident(block, holder)));
        once = umsim_pages_or(once, umsim_resident(block, holder));
    }
    return twice;
}

UmsimProcessor room_for_block(UmsimContext *context, const UmsimBlock *block, UmsimProcessor gpu)
{
    const UmsimMachine *machine = umsim_machine(context);
    uint64_t frames = machine->pages_per_block / machine->pages_per_frame;
    if (umsim_frames_free(context, gpu) >= frames || umsim_pages_any(umsim_resident(block, gpu)))
        return gpu;
    UmsimProcessor roomiest = UMSIM_NOWHERE;
    UMSIM_FOR_EACH_PROCESSOR (peer, machine->gpus)
        if (umsim_fast_to(context, peer) & UMSIM_ONLY(gpu) &&
            umsim_frames_free(context, peer) >= frames) {
            roomiest = peer;
            frames = umsim_frames_free(context, peer) + 1;
        }
    return roomiest;
}

UmsimPages pages_on_peers(UmsimContext *context, const UmsimBlock *block, UmsimProcessor gpu)
{
    UmsimPages pages = {{0}};
    UMSIM_FOR_EACH_PROCESSOR (peer, umsim_machine(context)->gpus & ~UMSIM_ONLY(gpu))
        pages = umsim_pages_or(pages, umsim_resident(block, peer));
    return pages;
}

bool fits_on_gpus(UmsimContext *context, uint64_t bytes)
{
    const UmsimMachine *machine = umsim_machine(context);
    uint64_t frames = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, machine->gpus)
        frames += umsim_frame_capacity(context, gpu);
    return bytes <= frames * machine->pages_per_frame * machine->page_bytes;
}

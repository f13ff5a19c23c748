#include "models/hardware/machine_spec.h"

static PageGeometry geometry_of(const MachineConfig *config)
{
    uint64_t page_bytes = config->host.page_bytes;
    return (PageGeometry){
        .page_bytes = page_bytes,
        .page_shift = log2_of(page_bytes),
        .pages_per_block = (unsigned)(UMSIM_BLOCK_BYTES / page_bytes),
        .pages_per_frame = (unsigned)(config->gpu.frame_bytes / page_bytes),
        /* Separate frames are not contiguous, so no mapping spans two. */
        .largest_shift = {BLOCK_SHIFT, log2_of(config->gpu.frame_bytes)},
        .fixed_shift = config->gpu.page_bytes == SETTING_AUTO ? 0 : log2_of(config->gpu.page_bytes),
    };
}

MachineSpec machine_spec(const MachineConfig *config, unsigned gpu_count,
                         bool atomics_are_system_wide)
{
    UmsimProcessors gpus = (UMSIM_ONLY(gpu_count) - 1) << UMSIM_GPU(0);
    return (MachineSpec){.config = *config,
                         .geometry = geometry_of(config),
                         .gpu_count = gpu_count,
                         .gpus = gpus,
                         .processors = gpus | UMSIM_ONLY(UMSIM_CPU),
                         .atomics_are_system_wide = atomics_are_system_wide};
}

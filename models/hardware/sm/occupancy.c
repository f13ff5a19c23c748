#include "models/hardware/sm/occupancy.h"

SmUse sm_use_of_cta(const Launch *launch)
{
    uint64_t threads = (uint64_t)launch_warps_per_cta(launch) * WARP_LANES;
    return (SmUse){1, threads, threads * launch->registers, launch->shared_bytes};
}

uint64_t launch_ctas_per_sm(const GpuConfig *gpu, const Launch *launch)
{
    SmUse used = {0}, each = sm_use_of_cta(launch);
    while (sm_use_fits(gpu, &used, &each))
        sm_use_change(&used, &each, +1);
    return used.ctas;
}

uint64_t launch_l1_bytes(const MachineConfig *config, const Launch *launch, unsigned gpu_count)
{
    if (!config->cache.l1_holds_shared_memory)
        return config->cache.l1_bytes;
    uint64_t fitting = launch_ctas_per_sm(&config->gpu, launch);
    uint64_t resident =
        MIN(MAX(1, fitting), divide_up(launch_ctas(launch), config->gpu.sms * gpu_count));
    uint64_t shared_bytes = MIN(resident * launch->shared_bytes, config->gpu.shared_bytes_per_sm);
    return config->cache.l1_bytes - MIN(shared_bytes, config->cache.l1_bytes);
}

bool launch_is_crowded(const GpuConfig *gpu, const Launch *launch, unsigned gpu_count)
{
    const uint64_t warps_per_sm = 32;
    return launch->body->counts.ctas >=
           divide_up(gpu->sms * gpu_count * warps_per_sm, launch_warps_per_cta(launch));
}

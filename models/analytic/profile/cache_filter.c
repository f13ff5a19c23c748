#include "models/analytic/profile/cache_filter.h"

L1Filter l1_filter_new(const MachineConfig *hardware)
{
    L1Filter filter = {hardware, g_new(Cache, hardware->gpu.sms)};
    for (uint64_t sm = 0; sm < hardware->gpu.sms; sm++)
        filter.caches[sm] = cache_new(cache_shape(hardware->cache.l1_bytes));
    return filter;
}

void l1_filter_clear(L1Filter *filter)
{
    for (uint64_t sm = 0; sm < filter->hardware->gpu.sms; sm++)
        g_free(filter->caches[sm].sets);
    g_free(filter->caches);
}

void l1_filter_begin_launch(L1Filter *filter, const Launch *launch)
{
    const GpuConfig *gpu = &filter->hardware->gpu;
    uint64_t ctas =
        MIN(resident_ctas_per_sm(gpu, launch), divide_up(launch_ctas(launch), gpu->sms));
    uint64_t shared_bytes = MIN(ctas * launch->shared_bytes, gpu->shared_bytes_per_sm);
    uint64_t l1_bytes = filter->hardware->cache.l1_bytes;
    CacheShape shape = cache_shape(l1_bytes - MIN(shared_bytes, l1_bytes));
    for (uint64_t sm = 0; sm < gpu->sms; sm++)
        cache_restart(&filter->caches[sm], shape);
}

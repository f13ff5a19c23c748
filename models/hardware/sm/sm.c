#include "models/hardware/sm/sm.h"

static uint64_t count_of(const Sm *sms)
{
    return sms->gpu->spec->config.gpu.sms;
}

Sm *sms_new(Gpu *gpu)
{
    const MachineConfig *config = &gpu->spec->config;
    CacheShape l1_shape = cache_shape(config->cache.l1_bytes);
    Sm *sms = g_new(Sm, config->gpu.sms);
    for (unsigned i = 0; i < config->gpu.sms; i++)
        sms[i] = (Sm){.gpu = gpu,
                      .tlbs = gmmu_tlbs_of(&gpu->mmu, i),
                      .l1 = l1_cache_new(l1_shape, &gpu->sm_stats.l1)};
    return sms;
}

void sms_free(Sm *sms)
{
    for (Sm *sm = sms; sm < sms + count_of(sms); sm++)
        l1_cache_clear(&sm->l1);
    g_free(sms);
}

void sms_pause(Sm *sms, uint64_t until_ps)
{
    for (Sm *sm = sms; sm < sms + count_of(sms); sm++) {
        resource_hold(&sm->issue, until_ps);
        cache_restart(&sm->l1.tags, sm->l1.tags.shape);
    }
}

void sms_restart_idle_l1s(Sm *sms, uint64_t l1_bytes)
{
    CacheShape shape = cache_shape(l1_bytes);
    for (Sm *sm = sms; sm < sms + count_of(sms); sm++)
        if (!sm->use.ctas)
            cache_restart(&sm->l1.tags, shape);
}

#include "models/result/misses.h"

#include "models/result/fields.h"

void put_misses(json_t *object, const ResultSources *sources, UmsimProcessors gpus)
{
    static const char *const keys[] = {"first_tlb", "last_tlb", "faults", "l1_cache", "l2_cache"};
    uint64_t instructions = 0, misses[G_N_ELEMENTS(keys)] = {0};
    bool is_known = true;
    UMSIM_FOR_EACH_PROCESSOR (id, gpus) {
        const Gpu *gpu = &sources->machine->gpus[id];
        const uint64_t own[] = {gpu->mmu.stats.misses[0], gpu->mmu.stats.misses[TLB_LEVELS - 1],
                                sources->driver->gpus[id].faults, gpu->sm_stats.l1.misses,
                                gpu->memory.stats.l2.misses};
        for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
            misses[i] += own[i];
        instructions += gpu->sm_stats.instructions;
        is_known &= !gpu->sm_stats.lacks_instructions;
    }
    put(object, "instructions", instructions);
    json_t *mpki = is_known && instructions ? json_object() : json_null();
    for (size_t i = 0; json_is_object(mpki) && i < G_N_ELEMENTS(keys); i++)
        put_ratio(mpki, keys[i], 1000 * (double)misses[i], (double)instructions);
    json_object_set_new(object, "mpki", mpki);
}

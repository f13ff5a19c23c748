#include <umsim/policy/translation.h>

#include "models/hardware/mmu/guest_entries.h"
#include "models/hardware/mmu/translation.h"
#include "models/policy_runtime/context.h"

static SmTlbs tlbs_of(const Gpu *gpu, unsigned sm)
{
    return gmmu_tlbs_of(&gpu->mmu, sm % (unsigned)gpu->spec->config.gpu.sms);
}

UmsimTlb *umsim_first_tlb(UmsimContext *context, UmsimProcessor gpu, unsigned sm)
{
    return tlbs_of(context_gpu(context, gpu), sm).levels[0];
}

UmsimTlb *umsim_last_tlb(UmsimContext *context, UmsimProcessor gpu, unsigned sm)
{
    const Gpu *found = context_gpu(context, gpu);
    return tlbs_of(found, sm).levels[gmmu_last_level(&found->mmu)];
}

UmsimTlb *umsim_host_tlb(UmsimContext *context)
{
    return &context->world->machine->host_mmu.tlb;
}

UmsimTlb *umsim_tlb_new(UmsimContext *context, UmsimProcessor gpu, unsigned entries)
{
    return gmmu_add_policy_tlb(&context_gpu(context, gpu)->mmu, entries);
}

bool umsim_tlb_holds(const UmsimTlb *tlb, uint64_t entry)
{
    return tlb_holds(tlb, entry);
}

uint64_t umsim_tlb_add(UmsimTlb *tlb, uint64_t entry)
{
    return tlb_add(tlb, entry);
}

bool umsim_tlb_take(UmsimTlb *tlb, uint64_t entry)
{
    return tlb_take(tlb, entry);
}

uint64_t umsim_guest_entry(uint64_t entry)
{
    return guest_entry(entry);
}

uint64_t umsim_walk(UmsimContext *context, UmsimProcessor gpu, uint64_t address, uint64_t ready_ps)
{
    return translation_walk(&context_gpu(context, gpu)->mmu, address, ready_ps);
}

bool umsim_prefetch_translation(UmsimContext *context, UmsimProcessor gpu, unsigned sm,
                                uint64_t address)
{
    Gpu *found = context_gpu(context, gpu);
    return translation_prefetch(&found->mmu, &found->page_table, tlbs_of(found, sm).sm, address);
}

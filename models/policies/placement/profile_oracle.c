#include <umsim/policy.h>

#include <string.h>

static void start(UmsimContext *context)
{
    if (strcmp(umsim_setting(context, "policy.scheduler"), "contiguous") != 0)
        umsim_fail(context, "its profile holds only with policy.scheduler=contiguous");
}

static void count_range(UmsimContext *context, const UmsimRange *range, UmsimProcessor gpu)
{
    const uint64_t step = 4096, page_bytes = umsim_machine(context)->page_bytes;
    uint64_t first = range->address / step, end = (range->address + range->bytes + step - 1) / step;
    uint64_t sectors = (range->read_bytes + range->written_bytes) / (end - first) / 32 + 1;
    for (uint64_t address = first * step; address < end * step; address += step) {
        uint32_t *count =
            &umsim_page_counts(context, umsim_block_at(context, address),
                               (unsigned)(address % UMSIM_BLOCK_BYTES / page_bytes))[gpu];
        *count = sectors > UINT32_MAX - *count ? UINT32_MAX : *count + (uint32_t)sectors;
    }
}

static void profile(UmsimContext *context, const UmsimKernel *kernel)
{
    UmsimSchedule share = {.kernel = kernel, .ranks = (unsigned)__builtin_popcountll(kernel->gpus)};
    UMSIM_FOR_EACH_PROCESSOR (gpu, kernel->gpus) {
        umsim_deal_ctas(&share, kernel->ctas, 1);
        share.rank++;
        for (const UmsimTouch *touch =
                 umsim_cta_touches(context, kernel->index, share.first_cta, share.cta_count);
             touch; touch = touch->next)
            for (size_t i = 0; i < touch->range_count; i++)
                count_range(context, &touch->ranges[i], gpu);
    }
}

static UmsimProcessor busiest_user(UmsimContext *context, const UmsimAllocation *allocation,
                                   uint64_t address)
{
    (void)allocation;
    const UmsimMachine *machine = umsim_machine(context);
    const uint32_t *counts =
        umsim_page_counts(context, umsim_block_at(context, address),
                          (unsigned)(address % UMSIM_BLOCK_BYTES / machine->page_bytes));
    UmsimProcessor busiest = UMSIM_CPU;
    UMSIM_FOR_EACH_PROCESSOR (gpu, machine->gpus)
        busiest = counts[gpu] > counts[busiest] ? gpu : busiest;
    return busiest;
}

static void place(UmsimContext *context, UmsimFault *fault)
{
    bool *has_profile = umsim_state(context);
    for (uint64_t launch = 0; !*has_profile && umsim_kernel(context, launch); launch++)
        profile(context, umsim_kernel(context, launch));
    *has_profile = true;
    umsim_place_block(context, fault, busiest_user);
}

const UmsimPolicy profile_oracle_policy = {
    UMSIM_POLICY_HEADER,
    .name = "profile-oracle",
    .summary = "A page's home is the GPU that will use it most over the whole program",
    .state_bytes = sizeof(bool),
    .start = start,
    .place = place,
    .needs = UMSIM_NEEDS_COMPILER | UMSIM_IS_BOUND,
};

#include <umsim/policy/oracle.h>

#include "models/policy_runtime/runtime.h"

/* Fails the replay unless the policy's descriptor has one of the needs. */
static bool declares(UmsimContext *context, uint64_t needs, const char *function)
{
    if (!(context->policy.needs & needs))
        context_fail(context, "to call %s, its descriptor must have .needs = %s", function,
                     needs & UMSIM_NEEDS_COMPILER ? "UMSIM_NEEDS_COMPILER" : "UMSIM_NEEDS_FUTURE");
    return context->policy.needs & needs;
}

static const UmsimKernel *find_kernel(UmsimContext *context, uint64_t launch, const char *function)
{
    PolicyRuntime *runtime = context->runtime;
    if (!declares(context, UMSIM_NEEDS_COMPILER | UMSIM_NEEDS_FUTURE, function))
        return NULL;
    if (!runtime->program)
        runtime->program = program_index_new(&runtime->world);
    return program_index_kernel(runtime->program, launch);
}

const UmsimKernel *umsim_kernel(UmsimContext *context, uint64_t launch)
{
    return find_kernel(context, launch, __func__);
}

const UmsimTouch *umsim_kernel_touches(UmsimContext *context, uint64_t launch)
{
    if (!find_kernel(context, launch, __func__))
        return NULL;
    return touches_first(program_index_kernel_touches(context->runtime->program, launch));
}

const UmsimTouch *umsim_cta_touches(UmsimContext *context, uint64_t launch, uint64_t first_cta,
                                    uint64_t cta_count)
{
    const UmsimKernel *kernel = find_kernel(context, launch, __func__);
    if (!kernel || first_cta >= kernel->ctas)
        return NULL;
    Touches **answer = &context->runtime->cta_touches[context->index];
    touches_free(*answer);
    *answer = program_index_cta_touches(context->runtime->program, launch, first_cta, cta_count);
    return touches_first(*answer);
}

static const UmsimRange *first_range_ending_after(const UmsimTouch *touch, uint64_t address)
{
    size_t low = 0;
    for (size_t high = touch->range_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (touch->ranges[middle].address + touch->ranges[middle].bytes <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return touch->ranges + low;
}

UmsimBlock *umsim_touched_block(UmsimContext *context, const UmsimTouch *touch,
                                const UmsimBlock *previous)
{
    uint64_t from = previous ? previous->address + UMSIM_BLOCK_BYTES : 0;
    const UmsimRange *range = first_range_ending_after(touch, from);
    return range < touch->ranges + touch->range_count
               ? va_space_block(context->world->space, MAX(from, range->address))
               : NULL;
}

UmsimPages umsim_touched_pages(const UmsimContext *context, const UmsimTouch *touch,
                               const UmsimBlock *block, bool only_written)
{
    UmsimPages pages = {0};
    for (const UmsimRange *range = first_range_ending_after(touch, block->address);
         range < touch->ranges + touch->range_count &&
         range->address < block->address + UMSIM_BLOCK_BYTES;
         range++)
        if (range->written_bytes || !only_written)
            pages = umsim_pages_or(
                pages, umsim_pages_within(context, block, range->address, range->bytes));
    return pages;
}

uint64_t umsim_next_use(UmsimContext *context, const UmsimBlock *block, unsigned page)
{
    const Future *future = context->runtime->future;
    return declares(context, UMSIM_NEEDS_FUTURE, __func__) && future
               ? future_next_use(future, block, page)
               : UMSIM_NEVER;
}

const UmsimUse *umsim_use(UmsimContext *context, uint64_t number)
{
    Future *future = context->runtime->future;
    return declares(context, UMSIM_NEEDS_FUTURE, __func__) && future
               ? future_use(future, context->world->space, number)
               : NULL;
}

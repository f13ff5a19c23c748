#include <umsim/policy/memory.h>

#include "models/policy_runtime/context.h"

/* It is found by index, so that an allocation can be given state before the program makes it. */
void *umsim_allocation_state(UmsimContext *context, const UmsimAllocation *allocation)
{
    GPtrArray *states = context->allocation_states;
    guint position = allocation->bytes ? (guint)allocation->index + 1 : 0;
    if (position >= states->len)
        g_ptr_array_set_size(states, (int)position + 1);
    if (!states->pdata[position])
        states->pdata[position] = context_allocate(context, context->policy.allocation_state_bytes);
    return states->pdata[position];
}

UmsimBlock *umsim_block_at(UmsimContext *context, uint64_t address)
{
    return va_space_block(context->world->space, address);
}

uint64_t umsim_block_address(const UmsimBlock *block)
{
    return block->address;
}

UmsimBlock *const *umsim_blocks(UmsimContext *context, size_t *count)
{
    const GPtrArray *sorted = va_space_sorted_blocks(context->world->space);
    *count = sorted->len;
    return (UmsimBlock *const *)sorted->pdata;
}

UmsimPages umsim_pages_within(const UmsimContext *context, const UmsimBlock *block,
                              uint64_t address, uint64_t bytes)
{
    AddressRange range = {address, bytes};
    return bytes ? span_pages(block_page_span(context->world->space, block, range))
                 : (UmsimPages){0};
}

const UmsimAllocation *umsim_allocation_at(UmsimContext *context, uint64_t address)
{
    const VaSpace *space = context->world->space;
    const UmsimAllocation *found = va_space_allocation_at(space, address);
    return found ? found : &space->unallocated.public;
}

const UmsimAllocation *umsim_allocation_from(UmsimContext *context, uint64_t address)
{
    return va_space_allocation_from(context->world->space, address);
}

UmsimPages umsim_paged(const UmsimBlock *block)
{
    UmsimPages pages = {0};
    for (guint i = 0; i < block->regions->len; i++)
        pages = umsim_pages_or(pages, block_paged_pages(block, block_region(block, i)));
    return pages;
}

UmsimPages umsim_resident(const UmsimBlock *block, UmsimProcessor processor)
{
    return processor < block->processor_count ? block->on[processor].resident : (UmsimPages){0};
}

UmsimPages umsim_mapped(const UmsimBlock *block, UmsimProcessor processor)
{
    return processor < block->processor_count ? block->on[processor].permitted[0] : (UmsimPages){0};
}

UmsimPages umsim_populated(const UmsimBlock *block)
{
    return block->populated;
}

UmsimProcessor umsim_closest_copy(const UmsimContext *context, const UmsimBlock *block,
                                  unsigned page, UmsimProcessor from)
{
    return context_has_processor(context, from) && page < UMSIM_MOST_PAGES
               ? proximity_closest_copy(&context->world->space->proximity, block, page, from)
               : UMSIM_NOWHERE;
}

UmsimProcessors umsim_copies(const UmsimBlock *block, unsigned page)
{
    return block_copies(block, page);
}

UmsimPages umsim_gpu_page(const UmsimContext *context, unsigned page)
{
    unsigned group = context->world->description.pages_per_gpu_page;
    return umsim_pages_range(page - page % group, page - page % group + group);
}

UmsimPages umsim_pages_grow_tree(const UmsimContext *context, UmsimPages seeds, UmsimPages present,
                                 UmsimPages within, uint64_t leaf_bytes, uint64_t root_bytes)
{
    const UmsimMachine *machine = &context->world->description;
    unsigned leaf = (unsigned)CLAMP(leaf_bytes / machine->page_bytes, 1, machine->pages_per_block);
    unsigned root = (unsigned)MIN(root_bytes / machine->page_bytes, machine->pages_per_block);
    UmsimPages selected = umsim_pages_and(umsim_pages_round_out(seeds, leaf), within);
    for (unsigned span = 2 * leaf; span <= root; span *= 2)
        for (unsigned page = 0; (page = umsim_pages_next(&seeds, page)) < UMSIM_MOST_PAGES;
             page += span) {
            page -= page % span;
            UmsimPages node = umsim_pages_and(within, umsim_pages_range(page, page + span));
            UmsimPages filled = umsim_pages_and(node, umsim_pages_or(present, selected));
            if (2 * umsim_pages_count(filled) > umsim_pages_count(node))
                selected = umsim_pages_or(selected, node);
        }
    return selected;
}

const UmsimAdvice *umsim_advice_of(const UmsimBlock *block, unsigned page)
{
    return &block_region_at(block,
                            MIN(page, block_region(block, block->regions->len - 1)->end_page - 1))
                ->advice;
}

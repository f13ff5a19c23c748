/* What the policy header lets a policy see of the machine and its memory, and do to them. */
#include "models/driver/address_space.h"
#include "models/driver/faults.h"
#include "models/driver/frames.h"

static bool is_gpu(const UmsimContext *context, UmsimProcessor processor)
{
    return processor - UMSIM_GPU(0) < context->driver->facts.gpu_count;
}

static bool exists(const UmsimContext *context, UmsimProcessor processor)
{
    return processor <= context->driver->facts.gpu_count;
}

uint64_t umsim_now_ps(const UmsimContext *context)
{
    return context->driver->queue->now_ps;
}

void umsim_charge_time(UmsimContext *context, uint64_t time_ps)
{
    Driver *driver = context->driver;
    worker_spend(driver->deciding_worker ? driver->deciding_worker : driver->background,
                 WORK_POLICY, time_ps);
}

const UmsimMachine *umsim_machine(const UmsimContext *context)
{
    return &context->driver->facts;
}

UmsimProcessors umsim_can_reach(const UmsimContext *context, UmsimProcessor home)
{
    return exists(context, home) ? context->driver->machine->topology->can_reach[home] : 0;
}

UmsimProcessors umsim_fast_to(const UmsimContext *context, UmsimProcessor home)
{
    return exists(context, home) ? context->driver->machine->topology->fast_to[home] : 0;
}

uint64_t umsim_bandwidth(const UmsimContext *context, UmsimProcessor from, UmsimProcessor home)
{
    const Machine *machine = context->driver->machine;
    if (!exists(context, from) || !exists(context, home))
        return 0;
    if (from != home)
        return machine->topology->routes[from][home].bandwidth;
    return home == UMSIM_CPU ? machine->config.host.memory_bandwidth
                             : machine->config.gpu.memory_bandwidth;
}

UmsimBlock *umsim_block_at(UmsimContext *context, uint64_t address)
{
    return address_space_block(context->driver, address);
}

uint64_t umsim_block_address(const UmsimBlock *block)
{
    return block->address;
}

UmsimBlock *const *umsim_blocks(UmsimContext *context, size_t *count)
{
    const GPtrArray *all = context->driver->blocks;
    GPtrArray *sorted = context->driver->blocks_by_address;
    while (sorted->len < all->len) {
        UmsimBlock *block = all->pdata[sorted->len];
        guint position = sorted->len;
        while (position && ((UmsimBlock *)sorted->pdata[position - 1])->address > block->address)
            position--;
        g_ptr_array_insert(sorted, (int)position, block);
    }
    *count = sorted->len;
    return (UmsimBlock *const *)sorted->pdata;
}

UmsimPages umsim_pages_within(const UmsimContext *context, const UmsimBlock *block,
                              uint64_t address, uint64_t bytes)
{
    unsigned first = 0, end = 0;
    if (bytes)
        block_page_span(context->driver, block, (AddressRange){address, bytes}, &first, &end);
    return umsim_pages_range(first, end);
}

const UmsimAllocation *umsim_allocation_at(UmsimContext *context, uint64_t address)
{
    const UmsimAllocation *found = g_tree_lookup(
        context->driver->live_allocations, &(UmsimAllocation){.address = address, .bytes = 1});
    return found ? found : &context->driver->unallocated.public;
}

UmsimPages umsim_resident(const UmsimBlock *block, UmsimProcessor processor)
{
    return processor < block->side_count ? block->sides[processor].resident : (UmsimPages){0};
}

UmsimPages umsim_mapped(const UmsimBlock *block, UmsimProcessor processor)
{
    return processor < block->side_count ? block->sides[processor].may[0] : (UmsimPages){0};
}

UmsimPages umsim_populated(const UmsimBlock *block)
{
    return block->populated;
}

UmsimProcessor umsim_closest_copy(const UmsimContext *context, const UmsimBlock *block,
                                  unsigned page, UmsimProcessor from)
{
    for (unsigned i = 0; exists(context, from) && page < UMSIM_MOST_PAGES && i < block->side_count;
         i++) {
        UmsimProcessor home = context->driver->by_distance[from][i];
        if (umsim_pages_has(&block->sides[home].resident, page))
            return home;
    }
    return UMSIM_NOWHERE;
}

uint64_t umsim_frame_capacity(const UmsimContext *context, UmsimProcessor gpu)
{
    return is_gpu(context, gpu) ? frames_capacity(context->driver, gpu) : 0;
}

uint64_t umsim_frames_free(const UmsimContext *context, UmsimProcessor gpu)
{
    return is_gpu(context, gpu) ? frames_free(context->driver, gpu) : 0;
}

UmsimFrame umsim_frame_of(const UmsimContext *context, const UmsimBlock *block, UmsimProcessor gpu,
                          unsigned page)
{
    bool valid = is_gpu(context, gpu) && page < context->driver->facts.pages_per_block;
    return valid ? frame_holding(context->driver, block, gpu, page) : UMSIM_NO_FRAME;
}

UmsimBlock *umsim_frame_block(const UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame,
                              unsigned *first_page)
{
    const Driver *driver = context->driver;
    if (!is_gpu(context, gpu) || frame >= driver->memories[gpu].frames->len ||
        !frame_at(driver, gpu, frame)->filled)
        return NULL;
    if (first_page)
        *first_page = frame_at(driver, gpu, frame)->first_page;
    return frame_at(driver, gpu, frame)->block;
}

bool umsim_frame_is_evictable(const UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame)
{
    return is_gpu(context, gpu) && frame_is_evictable(context->driver, gpu, frame);
}

void umsim_act(UmsimContext *context, UmsimAction action, UmsimBlock *block, UmsimPages pages,
               UmsimProcessor processor)
{
    if (!block || action > UMSIM_EVICT ||
        !(action == UMSIM_EVICT ? is_gpu : exists)(context, processor))
        umsim_fail(context, "action %u needs a block, and a processor that can do it; %u cannot",
                   action, processor);
    else if (umsim_pages_any(pages))
        action_queue(context->driver, action, block, pages, processor);
}

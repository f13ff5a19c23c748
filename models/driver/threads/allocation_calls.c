#include "models/driver/threads/allocation_calls.h"

#include "models/driver/migration/cached_lines.h"
#include "models/driver/migration/direct_move.h"
#include "models/driver/migration/eviction.h"
#include "models/driver/migration/residency.h"
#include "models/driver/state/ptes.h"

static bool has_coherent_host(const Pager *pager)
{
    return can_reach(pager->space->topology, UMSIM_CPU, UMSIM_GPU(0));
}

static uint64_t per_mib_ps(uint64_t mib_ps, const UmsimAllocation *allocation)
{
    return (uint64_t)((double)mib_ps * (double)allocation->bytes / (double)MIB);
}

Toll allocation_decide_kind(const Pager *pager, UmsimAllocation *allocation)
{
    Toll toll = pager->decisions->choose_memory_kind(pager->decisions->policies, allocation);
    /* Without a coherent link, malloc memory is paged through HMM, which to policies is managed
     * memory. */
    if (allocation->kind == UMSIM_MEMORY_SYSTEM && !has_coherent_host(pager))
        allocation->kind = UMSIM_MEMORY_MANAGED;
    return toll;
}

/* Empties the pages, and makes them memory of the kind that the allocation is. */
static void reset_pages(const Pager *pager, Worker *caller, UmsimBlock *block, PageSpan span,
                        const UmsimAllocation *allocation)
{
    UmsimPages pages = span_pages(span);
    bool was_fixed = false;
    for (guint i = 0; i < block->regions->len; i++)
        was_fixed |= !kind_is_paged(block_region(block, i)->advice.kind);
    BlockOp op = block_op_begin(pager, caller, block);
    UMSIM_FOR_EACH_PROCESSOR (gpu, was_fixed ? pager->space->spec->gpus : 0)
        cached_lines_drop(&op, gpu, pages);
    residency_discard(&op, pages);
    va_space_refresh_regions(pager->space, block, span, allocation);
    UMSIM_FOR_EACH_PROCESSOR (processor, pager->space->spec->processors) {
        ptes_rewrite(pager->space, block, processor, pages);
        /* The mappings of fixed memory are in no mask, so discarding has not shot them down. */
        if (was_fixed && processor != UMSIM_CPU && block->on[processor].leaf)
            gmmu_shoot_down(&pager->machine->gpus[processor].mmu, block->address, &pages);
    }
    block_op_end(&op);
}

static void add_to_block(const Pager *pager, Worker *caller, UmsimBlock *block,
                         Allocation *allocation)
{
    const UmsimAllocation *declared = &allocation->public;
    PageSpan span = block_page_span(pager->space, block, allocation_range(declared));
    g_ptr_array_insert(block->allocations, (int)block_allocation_position(block, declared->address),
                       allocation);
    Region fresh = va_space_fresh_region(pager->space, declared);
    for (unsigned page = span.first, stop; page < span.end; page = stop) {
        const Region *region = block_region_at(block, page);
        stop = MIN(span.end, region->end_page);
        if (region->advice.kind != fresh.advice.kind || region->device != fresh.device ||
            region->is_hmm != fresh.is_hmm)
            reset_pages(pager, caller, block, (PageSpan){page, stop}, declared);
    }
    va_space_update_extent(pager->space, block);
}

static bool reserve_device_memory(const Pager *pager, Worker *caller,
                                  const UmsimAllocation *allocation, GError **error)
{
    FramePool *pool = &pager->pools[allocation->device];
    frame_pool_reserve(pool, allocation->bytes);
    eviction_make_room(pager, caller, allocation->device,
                       va_space_block(pager->space, allocation->address), 0);
    return !frame_pool_is_overfull(pool) ||
           fail_input(error,
                      "gpu%u has no room for this device memory; raise gpu.memory, or let it be "
                      "paged with trace.device_memory=managed",
                      gpu_number(allocation->device));
}

/* The pages stay unplaced, so the first other GPU to want one still counts as its first user. */
static void start_on_first_gpu(const Pager *pager, Worker *caller, AddressRange range)
{
    for (uint64_t address = range.address; address < range.address + range.bytes;
         address = (address | (UMSIM_BLOCK_BYTES - 1)) + 1) {
        UmsimBlock *block = va_space_block(pager->space, address);
        UmsimPages pages = umsim_pages_without(
            span_pages(block_page_span(pager->space, block, range)), block->populated);
        direct_move(pager, caller, block, pages, UMSIM_GPU(0), UMSIM_CAUSE_POLICY, false);
        compact_remove(&block->placed, pages);
    }
}

bool allocate_call(const Pager *pager, Worker *caller, const UmsimAllocation *declared,
                   GError **error)
{
    UmsimAllocation decided = *declared;
    worker_pay(caller, allocation_decide_kind(pager, &decided));
    g_autoptr(GPtrArray) blocks =
        va_space_existing_blocks(pager->space, allocation_range(declared));
    Allocation *allocation = va_space_add_allocation(pager->space, &decided);
    allocation->is_hmm = declared->kind == UMSIM_MEMORY_SYSTEM &&
                         decided.kind == UMSIM_MEMORY_MANAGED && !has_coherent_host(pager);
    if (decided.kind == UMSIM_MEMORY_PINNED) {
        worker_spend(caller, WORK_ALLOCATE, per_mib_ps(pager->config->costs.pin_mib_ps, &decided));
        va_space_take_host_memory(pager->space, decided.bytes);
    }
    for (guint i = 0; i < blocks->len; i++)
        add_to_block(pager, caller, blocks->pdata[i], allocation);
    if (decided.kind == UMSIM_MEMORY_MANAGED && pager->config->starts_on_first_gpu)
        start_on_first_gpu(pager, caller, allocation_range(declared));
    return decided.kind != UMSIM_MEMORY_DEVICE ||
           reserve_device_memory(pager, caller, &allocation->public, error);
}

static void remove_from_block(const Pager *pager, Worker *caller, UmsimBlock *block,
                              const UmsimAllocation *allocation)
{
    VaSpace *space = pager->space;
    g_ptr_array_remove_index(block->allocations,
                             block_allocation_position(block, allocation->address));
    PageSpan span = {0, pager->geometry->pages_per_block};
    if (block->allocations->len) {
        /* A page that is shared with a neighbour stays. */
        span = block_page_span(space, block, allocation_range(allocation));
        span.first += va_space_page_owner(space, block, span.first) != &space->unallocated;
        span.end -= va_space_page_owner(space, block, span.end - 1) != &space->unallocated;
    }
    if (span.first < span.end)
        reset_pages(pager, caller, block, span, &space->unallocated.public);
    va_space_update_extent(space, block);
}

void free_call(const Pager *pager, Worker *caller, uint64_t address)
{
    const UmsimAllocation *allocation = va_space_allocation_at(pager->space, address);
    worker_pay(caller, pager->decisions->on_free(pager->decisions->policies, allocation));
    va_space_remove_allocation(pager->space, allocation);
    allocation_counts_forget(&pager->machine->allocation_counts);
    g_autoptr(GPtrArray) blocks =
        va_space_existing_blocks(pager->space, allocation_range(allocation));
    for (guint i = 0; i < blocks->len; i++)
        remove_from_block(pager, caller, blocks->pdata[i], allocation);
    if (allocation->kind == UMSIM_MEMORY_PINNED) {
        worker_spend(caller, WORK_ALLOCATE,
                     per_mib_ps(pager->config->costs.unpin_mib_ps, allocation));
        pager->space->host_bytes -= allocation->bytes;
    }
    if (allocation->kind == UMSIM_MEMORY_DEVICE)
        frame_pool_unreserve(&pager->pools[allocation->device], allocation->bytes);
}

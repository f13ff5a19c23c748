/* What the policy header lets a policy see of the machine and its memory, and do to them. */
#include "models/driver/faults.h"
#include "models/driver/migration/frames.h"
#include "models/driver/state/va_space.h"
#include "models/hardware/sm/grid.h"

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
        guint low = 0;
        for (guint high = sorted->len; low < high;) {
            guint middle = (low + high) / 2;
            if (((UmsimBlock *)sorted->pdata[middle])->address < block->address)
                low = middle + 1;
            else
                high = middle;
        }
        g_ptr_array_insert(sorted, (int)low, block);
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

const UmsimAllocation *umsim_allocation_from(UmsimContext *context, uint64_t address)
{
    GTreeNode *node = g_tree_lower_bound(context->driver->live_allocations,
                                         &(UmsimAllocation){.address = address, .bytes = 1});
    return node ? g_tree_node_value(node) : NULL;
}

UmsimPages umsim_paged(const UmsimBlock *block)
{
    UmsimPages pages = {0};
    for (guint i = 0; i < block->regions->len; i++)
        pages = umsim_pages_or(pages, block_paged_pages(block, block_region(block, i)));
    return pages;
}

UmsimPages umsim_pages_grow_tree(const UmsimContext *context, UmsimPages seeds, UmsimPages present,
                                 UmsimPages within, uint64_t leaf_bytes, uint64_t root_bytes)
{
    const UmsimMachine *facts = &context->driver->facts;
    unsigned leaf = (unsigned)CLAMP(leaf_bytes / facts->page_bytes, 1, facts->pages_per_block);
    unsigned root = (unsigned)MIN(root_bytes / facts->page_bytes, facts->pages_per_block);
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
    if (!block || action > UMSIM_REQUEST ||
        !(action == UMSIM_EVICT ? is_gpu : exists)(context, processor))
        umsim_fail(context, "action %u needs a block, and a processor that can do it; %u cannot",
                   action, processor);
    else if (umsim_pages_any(pages))
        action_queue(context->driver, action, block, pages, processor,
                     context == context->driver->policies.roles[ROLE_PREFETCH]);
}

static bool require_gpu(UmsimContext *context, UmsimProcessor processor, const char *service)
{
    if (!is_gpu(context, processor))
        umsim_fail(context, "%s needs a GPU, and processor %u is none", service, processor);
    return is_gpu(context, processor);
}

void umsim_make_room(UmsimContext *context, UmsimProcessor gpu, uint64_t frames)
{
    if (require_gpu(context, gpu, __func__) && frames > frames_free(context->driver, gpu))
        action_queue_room(context->driver, gpu, MIN(frames, UMSIM_NO_FRAME));
}

uint64_t umsim_pending_actions(const UmsimContext *context)
{
    return context->driver->actions.length + (uint64_t)context->driver->background->transfers;
}

void umsim_hold_launch(UmsimContext *context)
{
    context->driver->holds_launch = true;
}

void umsim_hold_fault(UmsimContext *context)
{
    Worker *worker = context->driver->deciding_worker;
    if (worker && worker != context->driver->background)
        worker->awaits_actions = true;
}

void umsim_set_frame_capacity(UmsimContext *context, UmsimProcessor gpu, uint64_t frames)
{
    if (!require_gpu(context, gpu, __func__))
        return;
    GpuMemory *memory = &context->driver->memories[gpu];
    uint64_t fixed = memory->capacity - frames_capacity(context->driver, gpu);
    memory->capacity = fixed + CLAMP(frames, memory->filled, UMSIM_NO_FRAME - 1);
}

void umsim_set_admission(UmsimContext *context, UmsimProcessor gpu, unsigned sms,
                         unsigned spare_ctas)
{
    unsigned all = context->driver->facts.sms_per_gpu;
    if (require_gpu(context, gpu, __func__))
        grid_set_admission(&context->driver->machine->gpus[gpu], all - CLAMP(sms, 1, all),
                           spare_ctas);
}

#include "models/driver/threads/counter_service.h"

#include "models/driver/migration/fault_service.h"

static UmsimPages pages_of_parts(const PageGeometry *geometry, uint32_t parts)
{
    UmsimPages pages = {0};
    FOR_EACH_BIT (part, parts) {
        unsigned first = page_in_block(geometry, part << BIG_PAGE_SHIFT);
        unsigned last = page_in_block(geometry, ((part + 1) << BIG_PAGE_SHIFT) - 1);
        pages = umsim_pages_or(pages, umsim_pages_range(first, last + 1));
    }
    return pages;
}

static bool is_moved_by_counters(const DriverConfig *config, const Region *region)
{
    if (region->advice.kind == UMSIM_MEMORY_SYSTEM)
        return config->counters_move_system_memory && !config->manages_gpu_memory;
    return region->advice.kind == UMSIM_MEMORY_MANAGED && !region->is_hmm;
}

/* A counter covers a region. The driver asks for the parts of it that have been touched by now, and
 * that live where the reported page does. If the block is short, and so not one piece of memory,
 * it asks for that page alone. */
static Demand demand_at(const Pager *pager, Gpu *gpu, uint64_t address)
{
    PageLeaf *leaf = page_table_leaf(&gpu->page_table, address);
    Demand demand = {.block = leaf->block};
    unsigned page = page_in_block(pager->geometry, address);
    const Region *region = block_region_at(leaf->block, page);
    if (!is_moved_by_counters(pager->config, region))
        return demand;
    uint32_t touched_parts = access_counter_restart(&gpu->access_counters, leaf, address);
    Pte pte = leaf_pte(leaf, pager->geometry, address);
    UmsimProcessor home = pte_home(pte);
    bool is_in_pieces =
        pager->config->shares_frames && region->advice.kind == UMSIM_MEMORY_MANAGED &&
        leaf->block->end_page - leaf->block->first_page < pager->geometry->pages_per_block;
    UmsimPages wanted = is_in_pieces ? umsim_pages_range(page, page + 1)
                                     : pages_of_parts(pager->geometry, touched_parts);
    if (pte && home != gpu->id && home != UMSIM_STRIPED)
        demand.pages = umsim_pages_and(wanted, leaf->block->on[home].resident);
    return demand;
}

void service_notification(const Pager *pager, Worker *worker)
{
    Gpu *gpu = &pager->machine->gpus[worker->processor];
    Notification notification = access_counter_take_notification(&gpu->access_counters);
    Demand demand = demand_at(pager, gpu, notification.address);
    pager->stats->notifications++;
    worker_spend(worker, WORK_FETCH, pager->config->costs.notification_ps);
    if (!umsim_pages_any(demand.pages))
        return;
    ServiceOutcome outcome = service_demand(pager, worker, &demand, UMSIM_CAUSE_ACCESS_COUNTER);
    launch_ledger_add(pager->launches, notification.launch, (LaunchStats){0, outcome.copied_bytes});
}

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

/* A counter covers a region. The driver asks for the parts of it that have been touched by now, and
 * that live where the reported page does. */
static Demand demand_at(const Pager *pager, Gpu *gpu, uint64_t address)
{
    PageLeaf *leaf = page_table_leaf(&gpu->page_table, address);
    Demand demand = {.block = leaf->block};
    UmsimMemoryKind kind =
        block_region_at(leaf->block, page_in_block(pager->geometry, address))->advice.kind;
    if (!kind_is_paged(kind) ||
        (kind == UMSIM_MEMORY_SYSTEM && !pager->config->counters_move_system_memory))
        return demand;
    uint32_t touched_parts = access_counter_restart(&gpu->access_counters, leaf, address);
    Pte pte = leaf_pte(leaf, pager->geometry, address);
    UmsimProcessor home = pte_home(pte);
    if (pte && home != gpu->id && home != UMSIM_STRIPED)
        demand.pages = umsim_pages_and(pages_of_parts(pager->geometry, touched_parts),
                                       leaf->block->on[home].resident);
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

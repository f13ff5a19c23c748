#include "models/driver/migration/system_memory.h"

static void grant_while_room(UmsimPages *granted, UmsimPages wanted, uint64_t *free_pages)
{
    wanted = umsim_pages_without(wanted, *granted);
    UMSIM_FOR_EACH_PAGE (page, &wanted) {
        if (!*free_pages)
            return;
        --*free_pages;
        umsim_pages_add(granted, page);
    }
}

UmsimPages system_memory_grant(const Pager *pager, const UmsimBlock *block, const Move *move)
{
    uint64_t free_pages =
        pager->config->manages_gpu_memory
            ? 0
            : frame_pool_free_bytes(&pager->pools[move->to]) / pager->geometry->page_bytes;
    UmsimPages granted = umsim_pages_and(move->pages, block->on[move->to].resident);
    grant_while_room(&granted, umsim_pages_without(move->pages, move->speculative), &free_pages);
    grant_while_room(&granted, move->pages, &free_pages);
    return granted;
}

static uint64_t system_bytes(const BlockOp *op, UmsimPages pages)
{
    return bytes_of(op->pager->geometry, umsim_pages_and(pages, block_system_pages(op->block)));
}

void system_memory_note_arrival(const BlockOp *op, UmsimProcessor gpu, UmsimPages pages)
{
    frame_pool_reserve(&op->pager->pools[gpu], system_bytes(op, pages));
}

void system_memory_note_departure(const BlockOp *op, UmsimProcessor gpu, UmsimPages pages)
{
    frame_pool_unreserve(&op->pager->pools[gpu], system_bytes(op, pages));
}

#include "models/driver/migration/fault_event.h"

#include <string.h>

void fault_event_init(UmsimFault *fault, const BlockOp *op, const Region *region,
                      UmsimProcessor requester, UmsimCause cause, UmsimPages pages)
{
    UmsimBlock *block = op->block;
    *fault = (UmsimFault){
        .block = block,
        .block_address = block->address,
        .allocation =
            &va_space_page_owner(op->pager->space, block, umsim_pages_next(&pages, 0))->public,
        .advice = &region->advice,
        .requester = requester,
        .cause = cause,
        .first_page = MAX(region->first_page, block->first_page),
        .end_page = MIN(region->end_page, block->end_page),
        .pages = pages,
        .common_destination = UMSIM_NOWHERE,
    };
    memset(fault->destination, (int)requester, sizeof fault->destination);
}

#include "block_service.h"

#include "blocks.h"

static void send_to(UmsimFault *fault, UmsimProcessor to)
{
    UMSIM_FOR_EACH_PAGE (page, &fault->pages)
        fault->destination[page] = (uint8_t)to;
}

void service_bring(BlockService *service, UmsimFault *fault, UmsimProcessor to, UmsimPages more,
                   UmsimProcessors users)
{
    send_to(fault, to);
    service->prefetch = more;
    fault->pinned = fault_region(fault);
    fault->sharers = fault->requester == UMSIM_CPU ? 0 : users;
}

void service_map_at_home(BlockService *service, UmsimContext *context, UmsimFault *fault,
                         UmsimProcessor home)
{
    send_to(fault, home);
    umsim_map_in_place(context, fault, fault->pages);
    service->prefetch = umsim_resident(fault->block, home);
    if (home != UMSIM_CPU)
        service->prefetch =
            umsim_pages_or(service->prefetch,
                           umsim_pages_without(fault_region(fault), umsim_populated(fault->block)));
}

void service_throttle(const BlockService *service, UmsimContext *context, UmsimFault *fault)
{
    if (nvidia_rules_apply(context, fault))
        ASK(service->nvidia.thrashing, throttle, fault);
}

void service_replicate(const BlockService *service, UmsimContext *context, UmsimFault *fault)
{
    if (nvidia_rules_apply(context, fault) || fault->cause == UMSIM_CAUSE_EXPLICIT)
        ASK(service->nvidia.replication, replicate, fault);
    else
        fault->duplicate = service->duplicate;
}

void service_prefetch(const BlockService *service, UmsimContext *context, UmsimFault *fault)
{
    if (nvidia_rules_apply(context, fault) || fault->requester == UMSIM_CPU)
        ASK(service->nvidia.tree, prefetch, fault);
    fault->prefetch = umsim_pages_or(fault->prefetch, service->prefetch);
}

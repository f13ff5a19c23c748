#include <umsim/policy/paging.h>

#include "models/base/page_runs.h"
#include "models/driver/move_cost.h"
#include "models/policy_runtime/runtime.h"

#include <string.h>

UmsimFaultEntry umsim_batch_entry(const UmsimBatch *batch, unsigned index)
{
    if (index >= batch->faults)
        return (UmsimFaultEntry){0};
    return (UmsimFaultEntry){batch->entries[index].address, batch->entries[index].utlb};
}

void umsim_map_in_place(UmsimContext *context, UmsimFault *fault, UmsimPages pages)
{
    const VaSpace *space = context->world->space;
    if (fault->requester == UMSIM_CPU)
        return;
    pages = umsim_pages_without(umsim_pages_and(pages, fault->pages), fault->pinned);
    for (unsigned i = 0; i < fault->block->processor_count && umsim_pages_any(pages); i++) {
        UmsimProcessor home = space->proximity.order[fault->requester][i];
        UmsimPages there = umsim_pages_and(pages, fault->block->on[home].resident);
        pages = umsim_pages_without(pages, there);
        if (can_reach(space->topology, fault->requester, home))
            for (unsigned first = 0, end = 0; pages_next_run(&there, &first, &end); first = end)
                memset(fault->destination + first, (int)home, end - first);
    }
}

static void place_group(UmsimContext *context, UmsimFault *fault, UmsimPages pages,
                        UmsimHomeOf home_of)
{
    VaSpace *space = context->world->space;
    const UmsimMachine *machine = &context->world->description;
    unsigned first_page = umsim_pages_next(&pages, 0);
    uint64_t address = fault->block_address + first_page * machine->page_bytes;
    const UmsimAllocation *allocation =
        &va_space_page_owner(space, fault->block, first_page)->public;
    UmsimProcessor home = home_of(context, allocation, MAX(address, allocation->address));
    if (home == UMSIM_STRIPED) {
        fault->striped = umsim_pages_or(fault->striped, pages);
        /* Whole frames take turns, so that each GPU gives as much room. */
        uint64_t frame_bytes = machine->page_bytes * machine->pages_per_frame;
        home = UMSIM_GPU(address / MAX(frame_bytes, 64 * KIB) % machine->gpu_count);
    }
    if (home <= machine->gpu_count && !can_reach(space->topology, fault->requester, home))
        home = UMSIM_CPU;
    UMSIM_FOR_EACH_PAGE (page, &pages)
        fault->destination[page] = (uint8_t)MIN(home, UMSIM_NOWHERE);
}

void umsim_place_block(UmsimContext *context, UmsimFault *fault, UmsimHomeOf home_of)
{
    unsigned group = context->world->description.pages_per_gpu_page;
    UmsimPages open = umsim_pages_without(umsim_pages_range(fault->first_page, fault->end_page),
                                          compact_get(fault->block->placed));
    for (unsigned page = 0; (page = umsim_pages_next(&open, page)) < UMSIM_MOST_PAGES;
         page += group) {
        page -= page % group;
        place_group(context, fault, umsim_pages_and(open, umsim_pages_range(page, page + group)),
                    home_of);
    }
    fault->along = open;
    fault->pinned = umsim_pages_or(fault->pinned, open);
    fault->sharers |= context->world->description.gpus;
}

UmsimProcessor umsim_deal_bytes(const UmsimContext *context, uint64_t offset, uint64_t round_bytes)
{
    round_bytes = CLAMP(round_bytes, 1, ADDRESS_LIMIT);
    return UMSIM_GPU(offset % round_bytes * context->world->description.gpu_count / round_bytes);
}

bool umsim_require_peers(UmsimContext *context)
{
    const VaSpace *space = context->world->space;
    UMSIM_FOR_EACH_PROCESSOR (home, space->spec->gpus)
        UMSIM_FOR_EACH_PROCESSOR (gpu, space->spec->gpus)
            if (!can_reach(space->topology, gpu, home)) {
                context_fail(context,
                             "gpu%u cannot map gpu%u's memory; use fewer GPUs, another system, or "
                             "topology.peer_access=on",
                             gpu_number(gpu), gpu_number(home));
                return false;
            }
    return true;
}

void umsim_act(UmsimContext *context, UmsimAction action, UmsimBlock *block, UmsimPages pages,
               UmsimProcessor processor)
{
    if (!block || action > UMSIM_REQUEST ||
        !(action == UMSIM_EVICT ? context_has_gpu : context_has_processor)(context, processor))
        context_fail(context, "action %u needs a block, and a processor that can do it; %u cannot",
                     action, processor);
    else if (umsim_pages_any(pages))
        actions_queue(context->world->actions, action, block, pages, processor,
                      context == context->runtime->roles[ROLE_PREFETCH]);
}

uint64_t umsim_pending_actions(const UmsimContext *context)
{
    return actions_pending(context->world->actions, context->world->description.gpus);
}

uint64_t umsim_pending_actions_of(const UmsimContext *context, UmsimProcessor gpu)
{
    return gpu < UMSIM_NOWHERE ? actions_pending(context->world->actions, UMSIM_ONLY(gpu)) : 0;
}

void umsim_hold_fault(UmsimContext *context)
{
    context->runtime->toll.awaits_actions |= context->runtime->waiter == FAULT_WAITS;
}

UmsimMoveCost umsim_move_cost(const UmsimContext *context, UmsimMemoryKind kind,
                              UmsimProcessor from, UmsimProcessor to)
{
    const PolicyWorld *world = context->world;
    if (from == to || !context_has_processor(context, from) || !context_has_processor(context, to))
        return (UmsimMoveCost){0};
    return move_cost(world->costs, world->space->topology, world->description.page_bytes, kind,
                     from, to);
}

void umsim_note_decision(UmsimContext *context, const UmsimAllocation *allocation,
                         const char *treatment, const char *reason)
{
    decision_log_add(&context->runtime->decisions, umsim_now_ps(context), context->policy.name,
                     allocation, treatment, reason);
}

#include "models/policies/observuvm/tournament.h"

enum { RETIRING_PERCENT = 120 }; /* of the mean blame */

static RegionList *list_of(Tournament *tournament, const Region *region, Order order)
{
    if (order == ORDER_LFU)
        return &tournament->by_frequency[region->frequency];
    return order == ORDER_LRU ? &tournament->by_recency : &tournament->by_arrival;
}

static void append(Tournament *tournament, Region *region, Order order)
{
    RegionList *list = list_of(tournament, region, order);
    region->links[order].older = list->newest;
    region->links[order].newer = NULL;
    *(list->newest ? &list->newest->links[order].newer : &list->oldest) = region;
    list->newest = region;
}

static void detach(Tournament *tournament, const Region *region, Order order)
{
    RegionList *list = list_of(tournament, region, order);
    Region *older = region->links[order].older, *newer = region->links[order].newer;
    *(older ? &older->links[order].newer : &list->oldest) = newer;
    *(newer ? &newer->links[order].older : &list->newest) = older;
}

void tournament_add(Tournament *tournament, Region *region)
{
    region->frequency = 0;
    for (Order order = 0; order < ORDERS; order++)
        append(tournament, region, order);
    tournament->regions++;
}

void tournament_remove(Tournament *tournament, Region *region)
{
    for (Order order = 0; order < ORDERS; order++)
        detach(tournament, region, order);
    tournament->regions--;
}

void tournament_promote(Tournament *tournament, Region *region)
{
    detach(tournament, region, ORDER_LRU);
    detach(tournament, region, ORDER_LFU);
    region->frequency += region->frequency + 1 < FREQUENCIES;
    append(tournament, region, ORDER_LRU);
    append(tournament, region, ORDER_LFU);
}

void tournament_hear(Tournament *tournament, Order order, bool was_accessed)
{
    if (order == ORDER_CYCLIC && was_accessed)
        tournament->unprotected += tournament->unprotected < tournament->regions;
    else if (order == ORDER_CYCLIC)
        tournament->unprotected -= tournament->unprotected > 1;
}

void tournament_blame(UmsimContext *context, Tournament *tournament, Order order)
{
    uint64_t total = 0, active = 0;
    tournament->blames[order]++;
    for (Order each = 0; each < ORDERS; each++) {
        total += tournament->is_retired[each] ? 0 : tournament->blames[each];
        active += !tournament->is_retired[each];
    }
    if (total <= umsim_parameter(context, BLAMES))
        return;
    for (Order each = 0; each < ORDERS; each++)
        if (!tournament->is_retired[each] &&
            tournament->blames[each] * active * 100 > total * RETIRING_PERCENT) {
            tournament->is_retired[each] = true;
            umsim_count(context, RETIRED_LRU + each, 1);
        }
}

/* ---- Each order's victims, from the first ---- */

static Region *least_frequent(const Tournament *tournament, unsigned from)
{
    for (unsigned frequency = from; frequency < FREQUENCIES; frequency++)
        if (tournament->by_frequency[frequency].oldest)
            return tournament->by_frequency[frequency].oldest;
    return NULL;
}

static Region *first_victim(const Tournament *tournament, Order order)
{
    if (order != ORDER_CYCLIC)
        return order == ORDER_LRU ? tournament->by_recency.oldest : least_frequent(tournament, 0);
    Region *region = tournament->by_arrival.newest;
    for (uint64_t i = 1; i < tournament->unprotected && region && region->links[order].older; i++)
        region = region->links[order].older;
    return region;
}

static Region *next_victim(const Tournament *tournament, const Region *region, Order order)
{
    Region *next = region->links[order].newer;
    return next || order != ORDER_LFU ? next : least_frequent(tournament, region->frequency + 1);
}

static Order take_turn(const Tournament *tournament, Order *turn)
{
    while (tournament->is_retired[*turn])
        *turn = (*turn + 1) % ORDERS;
    Order order = *turn;
    *turn = (order + 1) % ORDERS;
    return order;
}

static Region *first_evictable(UmsimContext *context, const Tournament *tournament, Order order,
                               UmsimFrame *frame)
{
    for (Region *region = first_victim(tournament, order); region;
         region = next_victim(tournament, region, order)) {
        UmsimPages resident = umsim_resident(region->block, region->gpu);
        /* With small frames, some of a region's may be in use while others are not. */
        UMSIM_FOR_EACH_PAGE (page, &resident) {
            *frame = umsim_frame_of(context, region->block, region->gpu, page);
            if (umsim_frame_is_evictable(context, region->gpu, *frame))
                return region;
            page |= umsim_machine(context)->pages_per_frame - 1;
        }
    }
    *frame = UMSIM_NO_FRAME;
    return NULL;
}

Region *tournament_choose_victim(UmsimContext *context, Tournament *tournament, UmsimFrame *frame)
{
    Order order = take_turn(tournament, &tournament->evicts_next);
    Region *victim = first_evictable(context, tournament, order, frame);
    /* Protection gives way when every unprotected region is in use. */
    if (!victim && order == ORDER_CYCLIC)
        victim = first_evictable(context, tournament, ORDER_LRU, frame);
    if (victim)
        victim->evicted_by = order;
    return victim;
}

Region *tournament_choose_watched(Tournament *tournament, uint64_t depth, Order *order)
{
    *order = take_turn(tournament, &tournament->watches_next);
    /* The newest arrivals are always in use, and so say nothing about the split. */
    if (*order == ORDER_CYCLIC && depth > (tournament->unprotected + 3) / 4)
        depth = (tournament->unprotected + 3) / 4;
    for (Region *region = first_victim(tournament, *order); region && depth;
         region = next_victim(tournament, region, *order), depth--)
        if (!region_is_watched(region))
            return region;
    return NULL;
}

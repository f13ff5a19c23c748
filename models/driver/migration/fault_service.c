#include "models/driver/faults.h"

#include "models/driver/migration/mapping.h"
#include "models/driver/migration/residency.h"
#include "models/driver/state/va_space.h"
#include "models/observers/page_history.h"

#include <string.h>

static UmsimPages already_permitted(BlockSide *side, const Demand *demand)
{
    UmsimPages lacking = umsim_pages_without(demand->pages, *side_may(side, PERMIT_READ));
    lacking =
        umsim_pages_or(lacking, umsim_pages_without(demand->writes, *side_may(side, PERMIT_WRITE)));
    lacking = umsim_pages_or(lacking,
                             umsim_pages_without(demand->atomics, *side_may(side, PERMIT_ATOMIC)));
    return umsim_pages_without(demand->pages, lacking);
}

static void begin_event(UmsimFault *fault, Visit *visit, const Region *region,
                        UmsimProcessor requester, UmsimCause cause, UmsimPages pages)
{
    Driver *driver = visit->driver;
    UmsimBlock *block = visit->block;
    uint64_t page_bytes = driver->facts.page_bytes;
    *fault = (UmsimFault){
        .block = block,
        .block_address = block->address,
        .allocation = &address_space_owner(
                           driver, block, block->address + umsim_pages_next(&pages, 0) * page_bytes,
                           page_bytes)
                           ->public,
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

#define ASK(visit, role, hook, fault)                                                              \
    do {                                                                                           \
        UmsimContext *asked = (visit)->driver->policies.roles[role];                               \
        (visit)->driver->deciding_worker = (visit)->worker;                                        \
        if (asked && asked->policy.hook)                                                           \
            asked->policy.hook(asked, fault);                                                      \
        (visit)->driver->deciding_worker = NULL;                                                   \
    } while (0)

static bool destinations_are_possible(Driver *driver, PolicyRole role, const UmsimFault *fault)
{
    if (!driver->policies.roles[role])
        return true;
    UmsimPages pages = umsim_pages_or(fault->pages, fault->along);
    UMSIM_FOR_EACH_PAGE (page, &pages) {
        UmsimProcessor to = fault->destination[page];
        if (to > driver->facts.gpu_count || !can_reach(driver, fault->requester, to)) {
            umsim_fail(driver->policies.roles[role],
                       "sent page 0x%" PRIx64 " to processor %u, which processor %u cannot reach",
                       fault->block_address + page * driver->facts.page_bytes, to,
                       fault->requester);
            return false;
        }
    }
    return true;
}

/* A reader that only maps one of a page's copies leaves the others be. */
static UmsimPages copies_mapped_in_place(const UmsimFault *fault)
{
    const UmsimBlock *block = fault->block;
    UmsimPages kept = {0}, pages = umsim_pages_without(fault->pages, fault->pinned);
    UMSIM_FOR_EACH_PAGE (page, &pages) {
        UmsimProcessor home = fault->destination[page];
        if (home == fault->requester)
            continue;
        UmsimProcessors copies = umsim_copies(block, page);
        if (copies & UMSIM_ONLY(home) && copies != UMSIM_ONLY(home))
            umsim_pages_add(&kept, page);
    }
    return kept;
}

static bool decide_destinations(Visit *visit, UmsimFault *fault)
{
    UmsimPages wanted = fault->pages;
    ASK(visit, ROLE_THRASHING, throttle, fault);
    fault->throttled = umsim_pages_and(fault->throttled, wanted);
    fault->pages = wanted = umsim_pages_without(wanted, fault->throttled);
    if (!umsim_pages_any(wanted))
        return false;
    if (fault->requester != UMSIM_CPU)
        fault->unplaced = umsim_pages_without(wanted, compact_get(visit->block->placed));
    ASK(visit, ROLE_MIGRATION, migrate, fault);
    fault->pages = wanted;
    if (!destinations_are_possible(visit->driver, ROLE_MIGRATION, fault))
        return false;
    if (umsim_pages_any(fault->unplaced))
        ASK(visit, ROLE_PLACEMENT, place, fault);
    fault->pages = wanted;
    UmsimPages settled = umsim_pages_or(compact_get(visit->block->placed),
                                        block_held_by_others(visit->block, UMSIM_NOWHERE));
    fault->along = umsim_pages_without(
        umsim_pages_and(fault->along, umsim_pages_range(fault->first_page, fault->end_page)),
        umsim_pages_or(umsim_pages_or(wanted, fault->throttled), settled));
    if (!destinations_are_possible(visit->driver, ROLE_PLACEMENT, fault))
        return false;
    ASK(visit, ROLE_REPLICATION, replicate, fault);
    fault->pages = wanted;
    if (fault->requester == UMSIM_CPU)
        fault->mirror = (UmsimPages){0};
    fault->duplicate =
        umsim_pages_without(umsim_pages_or(fault->duplicate, copies_mapped_in_place(fault)),
                            umsim_pages_or(fault->writes, fault->mirror));
    return true;
}

/* Removes from *pages, and returns, the first page and all that go to the same place. */
static UmsimPages take_group(const UmsimFault *fault, UmsimPages *pages, UmsimProcessor *to)
{
    UmsimPages group = {0};
    *to = fault->destination[umsim_pages_next(pages, 0)];
    UMSIM_FOR_EACH_PAGE (page, pages)
        if (fault->destination[page] == *to)
            umsim_pages_add(&group, page);
    *pages = umsim_pages_without(*pages, group);
    return group;
}

/* Of the pages that the move would place, those whose mappings someone else is about to need. */
static UmsimPages contested_pages(Visit *visit, const Move *move, UmsimProcessor requester,
                                  UmsimPages atomics)
{
    UmsimBlock *block = visit->block;
    UmsimPages contested = {0};
    if (!(block->holders & ~UMSIM_ONLY(requester)))
        return contested;
    UmsimPages missing = umsim_pages_without(move->pages, block->sides[move->to].resident);
    UmsimPages collapsing = umsim_pages_and(umsim_pages_without(move->pages, move->duplicate),
                                            block_resident_elsewhere(block, move->to));
    UmsimPages revoking =
        umsim_pages_or(atomics, mapping_foreign_atomics(visit->driver, block, requester));
    UMSIM_FOR_EACH_PROCESSOR (holder, block->holders & ~UMSIM_ONLY(requester)) {
        BlockSide *side = &block->sides[holder];
        UmsimPages safe = umsim_pages_and(
            move->duplicate, umsim_pages_without(side->resident, *side_may(side, PERMIT_WRITE)));
        UmsimPages harmed = umsim_pages_or(umsim_pages_without(missing, safe),
                                           umsim_pages_or(collapsing, revoking));
        contested = umsim_pages_or(contested, umsim_pages_and(harmed, compact_get(side->held)));
    }
    return umsim_pages_and(contested, move->pages);
}

static UmsimPages choose_prefetch(Visit *visit, UmsimFault *fault, UmsimProcessor to,
                                  UmsimPages demanded)
{
    fault->pages = demanded;
    fault->common_destination = to;
    ASK(visit, ROLE_PREFETCH, prefetch, fault);
    UmsimPages excluded =
        umsim_pages_or(umsim_pages_or(demanded, fault->throttled), fault->contended);
    excluded = umsim_pages_or(excluded, block_held_by_others(visit->block, UMSIM_NOWHERE));
    return umsim_pages_without(
        umsim_pages_and(fault->prefetch, umsim_pages_range(fault->first_page, fault->end_page)),
        excluded);
}

/* Pages for which the GPU had no room stay where they are if the requester can reach that, and
 * otherwise go to the host. Returns those that it can now map. */
static UmsimPages settle_overflow(Visit *visit, UmsimProcessor requester, UmsimCause cause,
                                  UmsimPages pages, UmsimPages writes)
{
    UmsimBlock *block = visit->block;
    Move move = {.to = UMSIM_CPU, .pages = pages, .cause = cause};
    UMSIM_FOR_EACH_PROCESSOR (home, visit->driver->everyone) {
        UmsimPages shared_writes = umsim_pages_and(writes, block_resident_elsewhere(block, home));
        if (can_reach(visit->driver, requester, home))
            move.pages = umsim_pages_without(
                move.pages, umsim_pages_without(block->sides[home].resident, shared_writes));
    }
    UmsimPages contested = contested_pages(visit, &move, requester, (UmsimPages){0});
    move.pages = umsim_pages_without(move.pages, contested);
    residency_move(visit, &move);
    return umsim_pages_without(pages, contested);
}

/* Victims may be lacking only because every frame is about to be used. */
static bool room_may_come(const Driver *driver, UmsimPages granted)
{
    return driver->policies.roles[ROLE_EVICTION] &&
           (driver->holding_workers || umsim_pages_any(granted));
}

/* Returns the pages that the requester can now map. */
static UmsimPages bring_group(Visit *visit, UmsimFault *fault, Move move, bool is_only_group,
                              ServiceOutcome *outcome)
{
    UmsimPages along = umsim_pages_and(move.pages, fault->along);
    UmsimPages wanted = move.pages = umsim_pages_without(move.pages, along);
    if (fault->cause == UMSIM_CAUSE_ACCESS_COUNTER)
        move.pages = wanted = umsim_pages_without(wanted, visit->block->sides[move.to].resident);
    move.pages = umsim_pages_without(
        wanted, contested_pages(visit, &move, fault->requester, fault->atomics));
    UmsimPages demanded = move.pages;
    move.speculative = along;
    if (is_only_group && umsim_pages_any(demanded))
        move.speculative = umsim_pages_or(
            along, umsim_pages_without(choose_prefetch(visit, fault, move.to, demanded), wanted));
    move.pages = umsim_pages_or(demanded, move.speculative);
    UmsimPages granted = residency_move(visit, &move);
    UmsimPages overflow = umsim_pages_without(demanded, granted);
    if (umsim_pages_any(overflow) && fault->cause == UMSIM_CAUSE_FAULT &&
        !room_may_come(visit->driver, granted))
        granted = umsim_pages_or(granted, settle_overflow(visit, fault->requester, fault->cause,
                                                          overflow, fault->writes));
    outcome->blocked |= umsim_pages_any(umsim_pages_without(wanted, granted));
    return granted;
}

static void count_faults(Visit *visit, UmsimProcessor requester, UmsimPages pages)
{
    Driver *driver = visit->driver;
    *(requester == UMSIM_CPU ? &driver->stats.cpu_faults : &driver->stats.gpus[requester].faults) +=
        umsim_pages_count(pages);
    page_history_add(driver, requester == UMSIM_CPU ? PAGE_CPU_FAULT : PAGE_GPU_FAULT, visit->block,
                     pages, visit->worker->clock_ps);
    while (umsim_pages_any(pages)) {
        UmsimPages share;
        AllocationStats *stats =
            &address_space_take_share(driver, visit->block, &pages, &share)->stats;
        *(requester == UMSIM_CPU ? &stats->cpu_faults : &stats->gpu_faults) +=
            umsim_pages_count(share);
    }
}

static void map_group(Visit *visit, const UmsimFault *fault, UmsimPages granted)
{
    mapping_grant(visit, fault->requester,
                  &(Grant){granted, fault->writes, fault->atomics, fault->duplicate});
    UmsimProcessors sharers =
        fault->sharers & visit->driver->everyone & ~UMSIM_ONLY(fault->requester);
    UMSIM_FOR_EACH_PROCESSOR (sharer, sharers)
        mapping_grant(visit, sharer, &(Grant){.pages = umsim_pages_and(granted, fault->pinned)});
    mapping_follow_advice(visit, granted);
    block_note_taken(visit->block, fault->requester, granted);
}

static void service_region(Visit *visit, const Region *region, const Demand *demand,
                           UmsimCause cause, ServiceOutcome *outcome)
{
    UmsimProcessor requester = visit->worker->processor;
    UmsimPages paged = block_paged_pages(visit->block, region);
    UmsimPages faulted = umsim_pages_and(demand->pages, paged);
    if (!umsim_pages_any(faulted))
        return;
    unsigned granule = visit->driver->facts.pages_per_gpu_page;
    UmsimFault fault;
    begin_event(&fault, visit, region, requester, cause,
                umsim_pages_and(umsim_pages_round_out(faulted, granule), paged));
    fault.writes = umsim_pages_and(umsim_pages_round_out(demand->writes, granule), fault.pages);
    fault.atomics = umsim_pages_and(demand->atomics, fault.pages);
    bool decided = decide_destinations(visit, &fault);
    outcome->throttled = umsim_pages_or(outcome->throttled, fault.throttled);
    outcome->retry_ps = MAX(outcome->retry_ps, fault.retry_ps);
    UmsimPages left = umsim_pages_or(fault.pages, fault.along);
    for (bool first = true; decided && umsim_pages_any(left); first = false) {
        Move move = {.duplicate = fault.duplicate, .cause = cause};
        move.pages = take_group(&fault, &left, &move.to);
        if (move.to != UMSIM_CPU) {
            move.duplicate = umsim_pages_or(fault.duplicate, fault.mirror);
            move.mirror = fault.mirror;
            move.striped = fault.striped;
        }
        UmsimPages granted =
            bring_group(visit, &fault, move, first && !umsim_pages_any(left), outcome);
        map_group(visit, &fault, granted);
        if (cause != UMSIM_CAUSE_FAULT)
            continue;
        UmsimPages served = umsim_pages_and(granted, faulted);
        worker_hold(visit->worker, visit->block, served);
        count_faults(visit, requester, served);
    }
}

ServiceOutcome service_demand(Worker *worker, const Demand *demand, UmsimCause cause)
{
    Driver *driver = worker->driver;
    UmsimBlock *block = demand->block;
    ServiceOutcome outcome = {0};
    Demand open = *demand;
    if (cause == UMSIM_CAUSE_FAULT) {
        /* Their copies may still be under way; the visit waits for those like any other. */
        UmsimPages permitted = already_permitted(&block->sides[worker->processor], demand);
        worker_hold(worker, block, permitted);
        open.pages = umsim_pages_without(open.pages, permitted);
        address_space_admit_strays(driver, block, open.pages);
    }
    Visit visit = visit_begin(worker, block);
    visit_spend(&visit, WORK_FETCH, driver->config.costs.block_ps);
    for (guint i = 0; i < block->regions->len; i++)
        service_region(&visit, block_region(block, i), &open, cause, &outcome);
    visit_end(&visit);
    return outcome;
}

bool service_move(Worker *worker, UmsimBlock *block, UmsimPages pages, UmsimProcessor to,
                  UmsimCause cause, bool duplicates)
{
    Driver *driver = worker->driver;
    bool finished = true;
    Visit visit = visit_begin(worker, block);
    visit_spend(&visit, WORK_FETCH, driver->config.costs.block_ps);
    for (guint i = 0; i < block->regions->len; i++) {
        const Region *region = block_region(block, i);
        Move move = {.to = to,
                     .pages = umsim_pages_and(pages, block_paged_pages(block, region)),
                     .cause = cause};
        if (!umsim_pages_any(move.pages))
            continue;
        UmsimFault fault;
        begin_event(&fault, &visit, region, to, cause, move.pages);
        if (cause == UMSIM_CAUSE_EXPLICIT)
            ASK(&visit, ROLE_REPLICATION, replicate, &fault);
        move.duplicate = duplicates ? move.pages : fault.duplicate;
        UmsimPages contested = contested_pages(&visit, &move, UMSIM_NOWHERE, (UmsimPages){0});
        move.pages = umsim_pages_without(move.pages, contested);
        UmsimPages granted = residency_move(&visit, &move);
        mapping_grant(&visit, to, &(Grant){.pages = granted, .read_only = move.duplicate});
        mapping_follow_advice(&visit, granted);
        bool overflowed = umsim_pages_any(umsim_pages_without(move.pages, granted));
        finished &=
            !umsim_pages_any(contested) && !(overflowed && room_may_come(driver, (UmsimPages){0}));
    }
    visit_end(&visit);
    return finished;
}

#include "models/driver/migration/frames.h"

#include "models/driver/migration/mapping.h"
#include "models/driver/migration/residency.h"
#include "models/observers/page_history.h"

enum { MOST_GROUPS = 16 };

/* Victims in one block leave together. */
typedef struct {
    Worker *worker;
    UmsimProcessor gpu, destination;
    UmsimBlock *block;
    UmsimPages pages;
} Victims;

static void send_away(Victims *victims)
{
    Driver *driver = victims->worker->driver;
    if (!umsim_pages_any(victims->pages))
        return;
    Visit visit = visit_begin(victims->worker, victims->block);
    visit.evicts = true;
    page_history_add(driver, PAGE_EVICTION, victims->block, victims->pages,
                     victims->worker->clock_ps);
    visit_spend(&visit, WORK_EVICT, driver->config.costs.evict_ps);
    Move move = {
        .to = victims->destination, .pages = victims->pages, .cause = UMSIM_CAUSE_EVICTION};
    if (move.to != UMSIM_CPU)
        move.pages = umsim_pages_without(move.pages, residency_move(&visit, &move));
    move.to = UMSIM_CPU;
    residency_move(&visit, &move);
    mapping_follow_advice(&visit, victims->pages);
    if (driver->config.map_remote_on_eviction && driver->machine->config.counters.enabled)
        mapping_grant(&visit, victims->gpu, &(Grant){.pages = victims->pages});
    visit_end(&visit);
    victims->pages = (UmsimPages){0};
}

static void add_victims(Victims *victims, UmsimPages pages)
{
    Driver *driver = victims->worker->driver;
    UmsimProcessor gpu = victims->gpu;
    UmsimBlock *block = victims->block;
    pages = umsim_pages_and(pages, block->sides[gpu].resident);
    UMSIM_FOR_EACH_PAGE (page, &pages) {
        UmsimFrame frame = frame_holding(driver, block, gpu, page);
        if (!frame_is_evictable(driver, gpu, frame))
            continue;
        UmsimPages whole = frame_pages(driver, frame_at(driver, gpu, frame)->first_page);
        victims->pages =
            umsim_pages_or(victims->pages, umsim_pages_and(whole, block->sides[gpu].resident));
        pages = umsim_pages_without(pages, whole);
        frame_mark_empty(driver, gpu, frame);
        driver->stats.gpus[gpu].evictions++;
    }
}

static bool is_possible(UmsimContext *policy, const Driver *driver, UmsimProcessor gpu,
                        const UmsimEviction *eviction)
{
    if (!frame_is_evictable(driver, gpu, eviction->victim))
        umsim_fail(policy, "cannot evict frame %u of gpu%u: it %s", eviction->victim,
                   gpu - UMSIM_GPU(0),
                   umsim_frame_block(policy, gpu, eviction->victim, NULL)
                       ? "is in use (see umsim_frame_is_evictable)"
                       : "holds no page");
    else if (eviction->destination == gpu || eviction->destination > driver->facts.gpu_count)
        umsim_fail(policy, "cannot evict from gpu%u to processor %u", gpu - UMSIM_GPU(0),
                   eviction->destination);
    return !driver->queue->stopped;
}

typedef struct {
    Victims groups[MOST_GROUPS];
    unsigned count;
} Departures;

static void send_all_away(Departures *departures)
{
    for (unsigned i = 0; i < departures->count; i++)
        send_away(&departures->groups[i]);
    departures->count = 0;
}

static Victims *group_like(Departures *departures, Victims empty)
{
    for (Victims *group = departures->groups; group < departures->groups + departures->count;
         group++)
        if (group->block == empty.block && group->destination == empty.destination)
            return group;
    if (departures->count == MOST_GROUPS)
        send_all_away(departures);
    departures->groups[departures->count] = empty;
    return &departures->groups[departures->count++];
}

void eviction_make_room(Worker *worker, UmsimProcessor gpu, UmsimBlock *for_block, uint64_t wanted)
{
    Driver *driver = worker->driver;
    UmsimContext *policy = driver->policies.roles[ROLE_EVICTION];
    Departures departures;
    departures.count = 0;
    while (policy && driver->memories[gpu].filled + wanted > frames_capacity(driver, gpu)) {
        UmsimEviction eviction = {gpu, for_block, UMSIM_NO_FRAME, {{0}}, UMSIM_CPU};
        driver->deciding_worker = worker;
        policy->policy.evict(policy, &eviction);
        driver->deciding_worker = NULL;
        if (eviction.victim == UMSIM_NO_FRAME || !is_possible(policy, driver, gpu, &eviction))
            break;
        const Frame *frame = frame_at(driver, gpu, eviction.victim);
        add_victims(group_like(&departures,
                               (Victims){worker, gpu, eviction.destination, frame->block, {{0}}}),
                    umsim_pages_or(frame_pages(driver, frame->first_page), eviction.also));
    }
    send_all_away(&departures);
}

void eviction_evict_pages(Worker *worker, UmsimProcessor gpu, UmsimBlock *block, UmsimPages pages)
{
    Victims victims = {worker, gpu, UMSIM_CPU, block, {{0}}};
    add_victims(&victims, pages);
    send_away(&victims);
}

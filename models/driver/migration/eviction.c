#include "models/driver/migration/eviction.h"

#include "models/driver/migration/frames.h"
#include "models/driver/migration/mapping.h"
#include "models/driver/migration/residency.h"

enum { MOST_GROUPS = 16 };

/* Victims of one block that go to one place leave together, in one operation. */
typedef struct {
    UmsimBlock *block;
    UmsimProcessor destination;
    UmsimPages pages;
} Victims;

/* The victims that have been chosen on one GPU, but not yet sent away. */
typedef struct {
    const Pager *pager;
    Worker *worker;
    UmsimProcessor gpu;
    unsigned group_count;
    Victims groups[MOST_GROUPS];
} Departures;

static void departures_begin(Departures *departures, const Pager *pager, Worker *worker,
                             UmsimProcessor gpu)
{
    departures->pager = pager;
    departures->worker = worker;
    departures->gpu = gpu;
    departures->group_count = 0;
}

/* A peer takes what it has free frames for. It evicts nothing of its own for them, so one eviction
 * never leads to another. Returns the pages that it took. */
static UmsimPages move_to_peer(BlockOp *op, const Move *move)
{
    frames_renew(op, move->to, move->pages);
    UmsimPages taken =
        !frames_take_piece(op, move->to, move->pages) && frames_lacking(op, move->to, move->pages)
            ? frames_fill(op, move->to, move->pages)
            : move->pages;
    residency_move(op, move, taken);
    return taken;
}

static void send_away(const Departures *departures, const Victims *victims)
{
    const Pager *pager = departures->pager;
    if (!umsim_pages_any(victims->pages))
        return;
    BlockOp op = block_op_begin_eviction(pager, departures->worker, victims->block);
    REPORT(pager->observers, on_eviction, victims->block, victims->pages, op.worker->clock_ps);
    block_op_spend(&op, WORK_EVICT,
                   pager->config->costs.evict_ps +
                       umsim_pages_count(victims->pages) * pager->config->costs.evict_page_ps);
    Move move = {
        .to = victims->destination, .pages = victims->pages, .cause = UMSIM_CAUSE_EVICTION};
    if (move.to != UMSIM_CPU)
        move.pages = umsim_pages_without(move.pages, move_to_peer(&op, &move));
    move.to = UMSIM_CPU;
    if (umsim_pages_any(move.pages)) {
        residency_need_host_memory(&op);
        residency_move(&op, &move, move.pages);
    }
    mapping_follow_advice(&op, victims->pages);
    if (pager->config->map_remote_on_eviction && pager->space->spec->config.counters.enabled)
        mapping_grant(&op, departures->gpu, &(Grant){.pages = victims->pages});
    block_op_end(&op);
}

static void send_all_away(Departures *departures)
{
    for (unsigned i = 0; i < departures->group_count; i++)
        send_away(departures, &departures->groups[i]);
    departures->group_count = 0;
}

static Victims *group_for(Departures *departures, UmsimBlock *block, UmsimProcessor destination)
{
    for (Victims *group = departures->groups; group < departures->groups + departures->group_count;
         group++)
        if (group->block == block && group->destination == destination)
            return group;
    if (departures->group_count == MOST_GROUPS)
        send_all_away(departures);
    departures->groups[departures->group_count] = (Victims){block, destination, {{0}}};
    return &departures->groups[departures->group_count++];
}

static void add_departure(Departures *departures, UmsimBlock *block, UmsimProcessor destination,
                          UmsimPages pages)
{
    Victims *victims = group_for(departures, block, destination);
    pages = umsim_pages_without(umsim_pages_and(pages, block->on[departures->gpu].resident),
                                block_system_pages(block));
    victims->pages = umsim_pages_or(victims->pages, pages);
}

/* The frames are emptied at once, so that the policy does not choose them again. */
static void add_victims(Departures *departures, UmsimBlock *block, UmsimProcessor destination,
                        UmsimPages pages)
{
    const Pager *pager = departures->pager;
    UmsimProcessor gpu = departures->gpu;
    const FramePool *pool = &pager->pools[gpu];
    pages = umsim_pages_and(pages, block->on[gpu].resident);
    UMSIM_FOR_EACH_PAGE (page, &pages) {
        UmsimFrame frame = frame_holding(pool, block, page);
        if (!frame_is_evictable(pool, frame))
            continue;
        UmsimPages whole = frame_pages(pool, frame_at(pool, frame)->first_page);
        pages = umsim_pages_without(pages, whole);
        g_autoptr(GSList) others = NULL;
        FOR_EACH_SHARER (sharer, pool, frame)
            if (sharer != block)
                others = g_slist_prepend(others, sharer);
        frames_empty(pager, departures->worker, gpu, frame);
        pager->stats->gpus[gpu].evictions++;
        add_departure(departures, block, destination, whole);
        for (GSList *other = others; other; other = other->next)
            add_departure(departures, other->data, destination, whole);
    }
}

/* NVIDIA's driver does not protect what a batch has just brought. So a batch with more blocks than
 * the GPU has frames evicts its own first ones. Its last block stays, which is progress enough. */
static bool give_up_own_holds(const Pager *pager, Worker *worker, UmsimProcessor gpu)
{
    if (!pager->config->evicts_served || worker->processor != gpu ||
        hold_list_is_empty(&worker->holds))
        return false;
    worker_release(worker);
    return true;
}

void eviction_make_room(const Pager *pager, Worker *worker, UmsimProcessor gpu,
                        UmsimBlock *for_block, uint64_t wanted)
{
    const Decisions *decisions = pager->decisions;
    const FramePool *pool = &pager->pools[gpu];
    Departures departures;
    departures_begin(&departures, pager, worker, gpu);
    while (decisions->can_evict && pool->filled_frames + wanted > frame_pool_capacity(pool)) {
        UmsimEviction eviction = {gpu, for_block, UMSIM_NO_FRAME, {{0}}, UMSIM_CPU};
        worker_pay(worker, decisions->choose_victim(decisions->policies, &eviction));
        if (eviction.victim == UMSIM_NO_FRAME && give_up_own_holds(pager, worker, gpu))
            continue;
        if (eviction.victim == UMSIM_NO_FRAME)
            break;
        const Frame *frame = frame_at(pool, eviction.victim);
        add_victims(&departures, frame->block, eviction.destination,
                    umsim_pages_or(frame_pages(pool, frame->first_page), eviction.also));
    }
    send_all_away(&departures);
}

void eviction_evict_pages(const Pager *pager, Worker *worker, UmsimProcessor gpu, UmsimBlock *block,
                          UmsimPages pages)
{
    Departures departures;
    departures_begin(&departures, pager, worker, gpu);
    add_victims(&departures, block, UMSIM_CPU, pages);
    send_all_away(&departures);
}

#include "models/observers/check/checker.h"

#include "models/observers/check/line_audit.h"
#include "models/observers/check/mappings.h"
#include "models/observers/check/versions.h"
#include "models/observers/check/violation.h"

struct Checker {
    const Machine *machine;
    const VaSpace *space;
    const FramePool *pools;
    Versions versions;
    LineAudit *line_audit; /* null unless a policy has made a cache */
    uint64_t bytes_in[MOST_PROCESSORS], bytes_out[MOST_PROCESSORS];
};

/* The pages of all the blocks that share the frame must fit in it together. */
static bool has_piece_in(const FramePool *pool, UmsimFrame frame, const UmsimBlock *block)
{
    UmsimPages within = frame_pages(pool, frame_at(pool, frame)->first_page);
    unsigned pages = 0;
    bool is_there = false;
    FOR_EACH_SHARER (sharer, pool, frame) {
        is_there |= sharer == block;
        pages += umsim_pages_count(
            umsim_pages_and(within, umsim_pages_without(sharer->on[pool->gpu].resident,
                                                        block_system_pages(sharer))));
    }
    return is_there && pages <= pool->geometry->pages_per_frame;
}

/* Returns how many frames go by the block's name on the GPU. */
static uint64_t check_frames(const Checker *checker, const UmsimBlock *block, UmsimProcessor gpu)
{
    const FramePool *pool = &checker->pools[gpu];
    uint64_t frames = 0;
    UmsimPages framed = umsim_pages_without(block->on[gpu].resident, block_system_pages(block));
    FOR_EACH_FRAME (page, pool, &framed) {
        UmsimFrame frame = frame_holding(pool, block, page);
        if (frame == UMSIM_NO_FRAME || !has_piece_in(pool, frame, block))
            violated(checker->machine->queue, "0x%" PRIx64 " is on gpu%u without a frame",
                     block->address + page * pool->geometry->page_bytes, gpu_number(gpu));
        else
            frames += frame_at(pool, frame)->block == block;
    }
    return frames;
}

static void check_block(void *user, const UmsimBlock *block)
{
    const Checker *checker = user;
    check_block_mappings(checker->machine, block);
    UMSIM_FOR_EACH_PROCESSOR (gpu, checker->machine->spec.gpus) {
        check_frames(checker, block, gpu);
        if (checker->pools[gpu].filled_frames > frame_pool_capacity(&checker->pools[gpu]))
            violated(checker->machine->queue, "gpu%u uses more frames than it has",
                     gpu_number(gpu));
    }
}

static void count_in(void *user, const UmsimBlock *block G_GNUC_UNUSED,
                     UmsimProcessor from G_GNUC_UNUSED, UmsimProcessor to, UmsimPages pages)
{
    Checker *checker = user;
    checker->bytes_in[to] += bytes_of(&checker->machine->spec.geometry, pages);
}

static void count_out(void *user, const UmsimBlock *block G_GNUC_UNUSED, UmsimProcessor processor,
                      UmsimPages pages)
{
    Checker *checker = user;
    checker->bytes_out[processor] += bytes_of(&checker->machine->spec.geometry, pages);
}

Checker *checker_new(Machine *machine, Driver *driver)
{
    Checker *checker = g_new(Checker, 1);
    *checker = (Checker){machine, &driver->space, .pools = driver->pools};
    versions_init(&checker->versions, machine);
    if (machine->remote_caches.all->len)
        checker->line_audit = line_audit_new(machine);
    ports_add_observer(&machine->ports, versions_access_observer(&checker->versions));
    driver_observers_add(&driver->observers, versions_driver_observer(&checker->versions));
    driver_observers_add(&driver->observers, (DriverObserver){.user = checker,
                                                              .on_content_copied = count_in,
                                                              .on_drop = count_out,
                                                              .on_commit = check_block});
    return checker;
}

void checker_free(Checker *checker)
{
    if (checker->line_audit)
        line_audit_free(checker->line_audit);
    versions_clear(&checker->versions);
    g_free(checker);
}

static void count_accesses(void *user, uint64_t cta G_GNUC_UNUSED, uint32_t warp G_GNUC_UNUSED,
                           OpSpan ops)
{
    for (; ops.next != ops.end; ops.next++)
        *(uint64_t *)user += op_is_access(ops.next);
}

void checker_check_grid(const Checker *checker, const char *name, const Launch *launch,
                        const GridProgress *grid)
{
    uint64_t in_trace = launch->body->counts.accesses;
    uint64_t completed = access_counts_total(&grid->accesses);
    /* A generated body does not know its accesses in advance. */
    if (!in_trace)
        body_visit(launch->body, count_accesses, &in_trace, NULL);
    if (completed != in_trace)
        violated(checker->machine->queue, "%s has %" PRIu64 " accesses, but %" PRIu64 " completed",
                 name, in_trace, completed);
    check_tlbs(checker->machine);
}

static void check_ledger(const Checker *checker, UmsimProcessor gpu)
{
    const Machine *machine = checker->machine;
    uint64_t resident_bytes = 0, frames = 0;
    for (guint i = 0; i < checker->space->blocks->len; i++) {
        const UmsimBlock *block = checker->space->blocks->pdata[i];
        resident_bytes += bytes_of(&machine->spec.geometry, block->on[gpu].resident);
        frames += check_frames(checker, block, gpu);
    }
    if (checker->bytes_in[gpu] - checker->bytes_out[gpu] != resident_bytes)
        violated(machine->queue,
                 "gpu%u took in %" PRIu64 " bytes and gave up %" PRIu64 ", but holds %" PRIu64,
                 gpu_number(gpu), checker->bytes_in[gpu], checker->bytes_out[gpu], resident_bytes);
    if (frames != checker->pools[gpu].filled_frames)
        violated(machine->queue, "gpu%u counts %" PRIu64 " frames in use, but pages fill %" PRIu64,
                 gpu_number(gpu), checker->pools[gpu].filled_frames, frames);
}

/* Requests queue at the time of their step, which may have begun just before the origin. */
static void check_links(const Machine *machine, uint64_t origin_ps)
{
    const LinkGraph *graph = &machine->fabric.topology->graph;
    uint64_t since_ps = origin_ps - MIN(origin_ps, UINT64_C(1) << machine->queue->step_shift);
    for (guint i = 0; i < graph->links->len; i++) {
        const Link *link = link_graph_link(graph, i);
        for (int side = 0; side < 2; side++) {
            const Channel *channel = &link->channels[side];
            if (channel->payload_bytes &&
                transfer_time_ps(channel->payload_bytes, channel->peak_bandwidth) >
                    channel->wire.free_ps - since_ps)
                violated(machine->queue, "a %s link carried more than its bandwidth allows",
                         link->kind);
        }
    }
}

void checker_check_end(const Checker *checker, uint64_t origin_ps)
{
    const GPtrArray *blocks = checker->space->blocks;
    for (guint i = 0; i < blocks->len; i++)
        check_block_mappings(checker->machine, blocks->pdata[i]);
    UMSIM_FOR_EACH_PROCESSOR (gpu, checker->machine->spec.gpus)
        check_ledger(checker, gpu);
    check_tlbs(checker->machine);
    check_links(checker->machine, origin_ps);
}

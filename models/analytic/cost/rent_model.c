#include "models/analytic/cost/rent_model.h"

#include "models/pattern/strategy.h"

/* The policy's defaults, as shares of a move's price. */
#define BURST_RENT (BURST_RENT_PERCENT / 100.0)
#define RENT_WITH_ROOM (RENT_WITH_ROOM_PERCENT / 100.0)
#define RENT_WHEN_FULL 1.0

/* Its look-ahead moves part of a CPU's sweep in the background. The half that the CPU still waits
 * for is an estimate. */
#define CPU_SHARE_OF_SWEEP 0.5

typedef struct {
    bool is_on_gpu, is_taken_back;
    unsigned mappers;
    double rent_ns;
} RentedBlock;

/* Of one launch. */
typedef struct {
    double remote_share, new_blocks, moves, evictions, moved_bytes, unmaps;
    uint32_t gpus;
} LaunchWork;

RentModel rent_model_new(const AnalyticTarget *target, bool everything_fits)
{
    uint64_t blocks = target->hardware->gpu.memory_bytes / UMSIM_BLOCK_BYTES * target->gpus;
    return (RentModel){.target = target,
                       .prices = driver_prices(target),
                       .everything_fits = everything_fits,
                       .free_blocks = (double)blocks,
                       .blocks = g_array_new(FALSE, TRUE, sizeof(RentedBlock))};
}

void rent_model_clear(RentModel *model)
{
    g_array_unref(model->blocks);
}

static RentedBlock *block_of(RentModel *model, const BlockUse *use)
{
    if (use->block >= model->blocks->len)
        g_array_set_size(model->blocks, use->block + 1);
    return &g_array_index(model->blocks, RentedBlock, use->block);
}

static void take_frame(RentModel *model, RentedBlock *block, const BlockUse *use, LaunchWork *work)
{
    /* After an eviction, some other block is remote in this one's place. */
    bool has_room = model->free_blocks >= 1;
    model->free_blocks -= has_room;
    work->evictions += !has_room;
    work->unmaps += block->mappers;
    *block =
        (RentedBlock){has_room, block->is_taken_back, (unsigned)__builtin_popcount(use->gpus), 0};
}

/* What a block must have paid in this launch and earlier ones before it moves. */
static double rent_limit_ns(const RentModel *model, const RentedBlock *block, const BlockUse *use,
                            double rent_ns)
{
    double overhead_ns = model->prices.wake_ns + model->prices.batch_ns;
    int other_users = __builtin_popcount(use->gpus) - 1;
    double price_ns =
        overhead_ns * (1 + other_users / 2.0) + 2 * use->extent_bytes * model->prices.copy_ns;
    if (block->is_taken_back)
        return block->rent_ns + price_ns;
    if (model->free_blocks < 1)
        return block->rent_ns + (1 + RENT_WHEN_FULL) * price_ns;
    bool is_dense = !other_users && rent_ns >= 2 * BURST_RENT * price_ns;
    if (is_dense && (model->everything_fits || block->rent_ns > 0))
        return block->rent_ns + 2 * BURST_RENT * price_ns;
    return RENT_WITH_ROOM * price_ns;
}

static void add_block(RentModel *model, const Phase *phase, const BlockUse *use, double hosts,
                      LaunchWork *work)
{
    RentedBlock *block = block_of(model, use);
    if (block->is_on_gpu)
        return;
    if (!(use->extent_bytes > 0)) {
        work->new_blocks++;
        take_frame(model, block, use, work);
        return;
    }
    /* GPUs that work on different blocks pay their rents at the same time. */
    double rent_ns = phase->remote_ns * use->link_share * hosts / __builtin_popcount(use->gpus);
    double unpaid_ns = MAX(0, rent_limit_ns(model, block, use, rent_ns) - block->rent_ns);
    block->rent_ns += rent_ns;
    if (rent_ns <= unpaid_ns) {
        work->remote_share += use->link_share;
        return;
    }
    work->remote_share += use->link_share * unpaid_ns / rent_ns;
    work->moves++;
    work->moved_bytes += use->extent_bytes;
    take_frame(model, block, use, work);
}

/* Each GPU's thread awaits its copies, and the background thread does not. */
static double moves_ns(const DriverPrices *prices, const LaunchWork *work, double gpus)
{
    if (!(work->moves > 0))
        return 0;
    double copy_ns = work->moved_bytes * prices->copy_ns;
    double driver_ns = work->moves * prices->block_op_ns + work->unmaps * prices->gpu_unmap_ns +
                       work->moved_bytes * prices->cpu_unmap_ns;
    double stalled_ns = driver_ns + copy_ns + work->moves * prices->batch_ns;
    gpus = MIN(gpus, work->moves);
    double together_ns = 1 / (gpus / stalled_ns + 1 / MAX(driver_ns, copy_ns));
    return prices->wake_ns + MAX(stalled_ns / work->moves, MAX(together_ns, copy_ns / gpus));
}

static void add_launch(RentModel *model, const Phase *phase)
{
    const DriverPrices *prices = &model->prices;
    LaunchWork work = {0};
    for (size_t i = 0; i < phase->block_count; i++)
        work.gpus |= phase->blocks[i].gpus;
    double gpus = MAX(1, __builtin_popcount(work.gpus));
    for (size_t i = 0; i < phase->block_count; i++)
        add_block(model, phase, &phase->blocks[i], gpus, &work);
    model->time_ns +=
        work.remote_share * phase->remote_ns + (1 - work.remote_share) * phase->peer_ns;
    model->time_ns += moves_ns(prices, &work, gpus);
    model->time_ns +=
        work.evictions * (prices->evict_ns + (double)UMSIM_BLOCK_BYTES * prices->copy_ns) / gpus;
    if (work.new_blocks > 0)
        model->time_ns += prices->wake_ns + prices->batch_ns +
                          work.new_blocks * (prices->block_op_ns + prices->set_up_ns);
}

static double cpu_faults_ns(RentModel *model, const BlockUse *use)
{
    const DriverPrices *prices = &model->prices;
    RentedBlock *block = block_of(model, use);
    double back_bytes = block->is_on_gpu ? use->bytes : 0;
    double time_ns =
        use->new_bytes * prices->cpu_map_ns + back_bytes * (prices->cpu_map_ns + prices->copy_ns);
    if (!(use->extent_bytes > 0)) {
        block->mappers = model->target->gpus;
        time_ns += (double)UMSIM_BLOCK_BYTES * (prices->host_allocate_ns + prices->host_zero_ns);
    }
    if (!(time_ns > 0))
        return 0;
    if (2 * back_bytes > use->extent_bytes) {
        model->free_blocks++;
        *block = (RentedBlock){.is_taken_back = true, .mappers = block->mappers};
    }
    return prices->cpu_fault_ns + prices->gpu_unmap_ns + time_ns;
}

static void add_cpu_access(RentModel *model, const Phase *phase)
{
    double faults_ns = 0, slowest_ns = 0;
    for (size_t i = 0; i < phase->block_count; i++) {
        double block_ns = cpu_faults_ns(model, &phase->blocks[i]);
        faults_ns += block_ns;
        slowest_ns = MAX(slowest_ns, block_ns);
    }
    if (phase->is_in_job)
        model->time_ns +=
            phase->local_ns + slowest_ns + CPU_SHARE_OF_SWEEP * (faults_ns - slowest_ns);
}

static void add_free(RentModel *model, const BlockUse *use)
{
    RentedBlock *block = block_of(model, use);
    if (!(use->bytes > 0))
        return;
    model->time_ns += block->mappers * model->prices.gpu_unmap_ns +
                      (block->is_on_gpu ? 0 : use->bytes * model->prices.cpu_unmap_ns);
    if (use->bytes >= use->extent_bytes) {
        model->free_blocks += block->is_on_gpu;
        *block = (RentedBlock){0};
    }
}

void rent_model_add(RentModel *model, const Phase *phase)
{
    if (phase->kind == PHASE_LAUNCH)
        add_launch(model, phase);
    else if (phase->kind == PHASE_CPU)
        add_cpu_access(model, phase);
    else
        for (size_t i = 0; i < phase->block_count; i++)
            add_free(model, &phase->blocks[i]);
}

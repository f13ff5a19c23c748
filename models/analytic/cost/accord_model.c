#include "models/analytic/cost/accord_model.h"

/* The share of a sweep that is read remotely while the moves get under way. It is an estimate. */
#define HEAD_START 0.1

/* Its look-ahead moves part of a CPU's sweep in the background. The half that the CPU still waits
 * for is an estimate. */
#define CPU_SHARE_OF_SWEEP 0.5

typedef struct {
    bool is_on_gpu, is_taken_back;
    unsigned mappers;
    double rent_ns, visits;
} RentedBlock;

/* Of one launch. */
typedef struct {
    BlockPrices prices;
    double remote_share, new_blocks, moves_ns;
} LaunchWork;

AccordModel accord_model_new(const AnalyticTarget *target, const AccessProfile *profile)
{
    uint64_t blocks = target->hardware->gpu.memory_bytes / UMSIM_BLOCK_BYTES * target->gpus;
    return (AccordModel){.target = target,
                         .prices = driver_prices(target),
                         .costs = machine_costs(target),
                         .profile = profile,
                         .free_blocks = (double)blocks,
                         .blocks = g_array_new(FALSE, TRUE, sizeof(RentedBlock))};
}

void accord_model_clear(AccordModel *model)
{
    g_array_unref(model->blocks);
}

static RentedBlock *block_of(AccordModel *model, const BlockUse *use)
{
    if (use->block >= model->blocks->len)
        g_array_set_size(model->blocks, use->block + 1);
    return &g_array_index(model->blocks, RentedBlock, use->block);
}

static void take_frame(AccordModel *model, RentedBlock *block, const BlockUse *use,
                       LaunchWork *work)
{
    /* After an eviction, some other block is remote in this one's place. */
    bool has_room = model->free_blocks >= 1;
    model->free_blocks -= has_room;
    work->moves_ns += has_room ? 0 : work->prices.evict_ns;
    *block = (RentedBlock){has_room, block->is_taken_back, (unsigned)__builtin_popcount(use->gpus),
                           0, 0};
}

static AllocationUse expected_use(const AccordModel *model, const RentedBlock *block,
                                  const BlockUse *use)
{
    bool is_in_order =
        !block->is_taken_back && allocation_is_in_order(model->profile, use->allocation);
    return (AllocationUse){
        .blocks = 1,
        .room_blocks = model->free_blocks >= 1,
        .fill = use->extent_bytes / (double)UMSIM_BLOCK_BYTES,
        .visit_ns = block->rent_ns / block->visits,
        .visits = visits_to_expect(block->visits, is_in_order, BURST_RENT_PERCENT / 100.0,
                                   RENT_WITH_ROOM_PERCENT / 100.0),
        .cpu_turns = block->is_taken_back,
        .users = __builtin_popcount(use->gpus),
        .gpus = model->target->gpus,
        .can_stream = is_in_order && use->link_share < 1.0 / 8,
    };
}

static void add_block(AccordModel *model, const Phase *phase, const BlockUse *use, double gpus,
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
    /* GPUs pay their rents at the same time. */
    double rent_ns = phase->remote_ns * use->link_share * gpus, paid_ns = block->rent_ns;
    block->rent_ns += rent_ns;
    block->visits++;
    AllocationUse expected = expected_use(model, block, use);
    Strategy strategy = strategy_choose(&expected, &work->prices);
    if (strategy == STRATEGY_MAP) {
        work->remote_share += use->link_share;
        return;
    }
    double price_ns = expected.fill * work->prices.fetch_ns;
    double wait_ns =
        block->is_taken_back ? 2 * price_ns + expected.fill * work->prices.take_back_ns : price_ns;
    double unpaid_ns = expected.visits > block->visits ? HEAD_START * MIN(rent_ns, price_ns)
                                                       : CLAMP(wait_ns - paid_ns, 0, rent_ns);
    work->remote_share += use->link_share * unpaid_ns / MAX(1, rent_ns);
    /* A lone GPU goes on while the driver works, and waits only for what takes its link. */
    work->moves_ns +=
        gpus > 1 ? price_ns : expected.fill * ns_of_ps(model->costs.from_host.copy_ps);
    take_frame(model, block, use, work);
}

static void add_launch(AccordModel *model, const Phase *phase)
{
    const DriverPrices *prices = &model->prices;
    unsigned gpus = MAX(1, phase->gpu_count);
    LaunchWork work = {.prices = block_prices(&model->costs, gpus)};
    for (size_t i = 0; i < phase->block_count; i++)
        add_block(model, phase, &phase->blocks[i], gpus, &work);
    model->time_ns += work.remote_share * phase->remote_ns +
                      (1 - work.remote_share) * phase->peer_ns + work.moves_ns / gpus;
    if (work.new_blocks > 0)
        model->time_ns += prices->wake_ns + prices->batch_ns +
                          work.new_blocks * (prices->block_op_ns + prices->set_up_ns) / gpus;
}

static double cpu_faults_ns(AccordModel *model, const BlockUse *use)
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
    if (block->is_taken_back)
        block->rent_ns = block->visits = 0;
    if (!(time_ns > 0))
        return 0;
    if (2 * back_bytes > use->extent_bytes) {
        model->free_blocks++;
        *block = (RentedBlock){.is_taken_back = true, .mappers = block->mappers};
    }
    return prices->cpu_fault_ns + prices->gpu_unmap_ns + time_ns;
}

static void add_cpu_access(AccordModel *model, const Phase *phase)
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

static void add_free(AccordModel *model, const BlockUse *use)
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

void accord_model_add(AccordModel *model, const Phase *phase)
{
    if (phase->kind == PHASE_LAUNCH)
        add_launch(model, phase);
    else if (phase->kind == PHASE_CPU)
        add_cpu_access(model, phase);
    else
        for (size_t i = 0; i < phase->block_count; i++)
            add_free(model, &phase->blocks[i]);
}

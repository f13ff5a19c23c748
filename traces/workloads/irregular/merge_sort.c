/* Merge sort of uniformly random 4-byte keys between two buffers: pairwise, or K runs at a time as
 * in GPU-MMS (Karsin et al., ICS 2018). With such keys, a fraction of a merge's output comes from
 * the same fraction of each of its runs, so no keys need be kept. */
#include "traces/workloads/toolkit/arithmetic.h"
#include "traces/workloads/toolkit/program.h"

enum {
    BASE_RUN_KEYS = 1024,
    KEYS_PER_RUN = 256, /* that one warp takes from each run of its merge */
    BLOCKS_PER_RUN = KEYS_PER_RUN / WARP_LANES,
    /* Estimates, in SM cycles for a block of 32 keys. A pairwise merge passes through shared memory
     * twice, and its data-dependent reads conflict about threefold. A level of the heap merges two
     * blocks with shuffles, free of conflicts. */
    BASE_SORT_CYCLES = 60,
    PAIRWISE_SHARED_ACCESSES = 5,
    PAIRWISE_CYCLES = PAIRWISE_SHARED_ACCESSES + 2,
    HEAP_LEVEL_SHARED_ACCESSES = 4,
    HEAP_LEVEL_CYCLES = HEAP_LEVEL_SHARED_ACCESSES + 6,
};

typedef struct {
    uint64_t bytes, ways, passes;
} Options;

typedef struct {
    uint64_t in, out, keys, run_keys, ways, warps_per_cta, block_ns;
} Arguments;

static bool run_base_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    enum { PIECE_KEYS = VECTOR_ACCESS_BYTES / FLOAT_BYTES };
    const Arguments *sort = data;
    uint64_t first = warp_index(at) * BASE_RUN_KEYS;
    for (uint64_t key = first; key < first + BASE_RUN_KEYS; key += PIECE_KEYS)
        emit_floats(out, at->step ? OP_WRITE : OP_READ, at->step ? 0x20 : 0x10, sort->in, key,
                    clipped_size(key, PIECE_KEYS, sort->keys));
    if (at->step || first >= sort->keys)
        return false;
    emit_op(out, op_simple(OP_WAIT));
    emit_op(out, op_compute(sort->block_ns * (BASE_RUN_KEYS / WARP_LANES)));
    return true;
}

/* One probe of the binary searches that find where the warp's part of each run starts. */
static void emit_probe(Emitter *out, const Arguments *sort, uint64_t first, uint64_t offset,
                       uint64_t runs, uint64_t level)
{
    uint64_t span = sort->run_keys >> level, probe = offset / span * span + span / 2;
    for (uint64_t run = 0; run < runs; run += WARP_LANES) {
        uint64_t addresses[WARP_LANES];
        uint32_t lanes = clipped_size(run, WARP_LANES, runs);
        for (uint32_t lane = 0; lane < lanes; lane++)
            addresses[lane] =
                sort->in +
                FLOAT_BYTES * MIN(first + (run + lane) * sort->run_keys + probe, sort->keys - 1);
        emit_lanes(out, OP_READ, 0x10, addresses, lanes, FLOAT_BYTES);
    }
    emit_op(out, op_simple(OP_WAIT));
}

static bool run_merge_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *sort = data;
    uint64_t warp = at->cta * sort->warps_per_cta + at->warp, warps = sort->run_keys / KEYS_PER_RUN;
    uint64_t first = warp / warps * sort->run_keys * sort->ways,
             offset = warp % warps * KEYS_PER_RUN;
    if (first + offset >= sort->keys)
        return false;
    uint64_t keys = MIN(sort->run_keys * sort->ways, sort->keys - first);
    uint64_t whole_runs = keys / sort->run_keys, rest = keys % sort->run_keys;
    uint64_t levels = g_bit_storage(sort->run_keys / WARP_LANES) - 1;
    if (at->step < levels) {
        emit_probe(out, sort, first, offset, whole_runs + (rest > 0), at->step);
        return true;
    }
    /* A heap learns which run to refill from only as it emits a block. A pair is loaded at once. */
    bool is_pairwise = sort->ways == 2;
    uint64_t runs = whole_runs + (rest > offset), turn = at->step - levels;
    uint64_t blocks = is_pairwise ? runs * BLOCKS_PER_RUN : 1;
    for (OpKind kind = OP_READ; kind <= OP_WRITE; kind++) {
        for (uint64_t block = turn * blocks; block < (turn + 1) * blocks; block++) {
            uint64_t run = block % runs, within = offset + block / runs * WARP_LANES;
            uint64_t from = first + run * sort->run_keys + within;
            uint64_t to = first + within * whole_runs + MIN(within, rest) + run * WARP_LANES;
            emit_floats(out, kind, 0x20 + 0x10 * kind, kind == OP_READ ? sort->in : sort->out,
                        kind == OP_READ ? from : to, clipped_size(from, WARP_LANES, sort->keys));
        }
        if (kind == OP_READ) {
            emit_op(out, op_simple(OP_WAIT));
            emit_op(out, op_compute(sort->block_ns * blocks));
        }
    }
    return (turn + 1) * blocks < runs * BLOCKS_PER_RUN;
}

static TraceItem merge_kernel(Program *program, Arguments sort)
{
    bool is_pairwise = sort.ways == 2;
    uint64_t runs = divide_up(sort.keys, sort.run_keys), blocks = divide_up(sort.keys, WARP_LANES);
    uint64_t heap_levels = g_bit_storage(MIN(sort.ways, runs) - 1);
    uint64_t warps = divide_up(runs, sort.ways) * (sort.run_keys / KEYS_PER_RUN);
    uint64_t warp_bytes =
        2 * FLOAT_BYTES * (is_pairwise ? KEYS_PER_RUN : (uint64_t)WARP_LANES << heap_levels);
    sort.warps_per_cta = is_pairwise ? WARPS_PER_CTA : 2;
    uint64_t cycles = is_pairwise ? PAIRWISE_CYCLES : HEAP_LEVEL_CYCLES * heap_levels;
    uint64_t shared =
        is_pairwise ? PAIRWISE_SHARED_ACCESSES : HEAP_LEVEL_SHARED_ACCESSES * heap_levels;
    Launch shape = {.grid = {(uint32_t)divide_up(warps, sort.warps_per_cta), 1, 1},
                    .block = {(uint32_t)sort.warps_per_cta * WARP_LANES, 1, 1},
                    .registers = 32,
                    .shared_bytes = sort.warps_per_cta * warp_bytes,
                    .shared_accesses = blocks * shared,
                    .shared_transactions = blocks * (is_pairwise ? cycles : shared)};
    sort.block_ns = arithmetic_ns(&shape, (double)cycles);
    return program_shaped_kernel(program, is_pairwise ? "merge_pairs" : "merge_multiway", shape,
                                 run_merge_warp, &sort, sizeof sort);
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t keys = options->bytes / FLOAT_BYTES, rounds = 0;
    for (uint64_t run_keys = BASE_RUN_KEYS; run_keys < keys; run_keys *= options->ways)
        rounds++;
    double launches = (double)(options->passes * (rounds + 1));
    if (!program_check_size(4 * launches * (double)keys / WARP_LANES, launches, error))
        return false;
    Program program = program_begin(trace);
    AddressRange buffers[2];
    for (uint64_t i = 0; i < 2; i++)
        buffers[i] = program_allocate_numbered(&program, "keys", i, keys * FLOAT_BYTES);
    Launch shape = shape_of_warps(divide_up(keys, BASE_RUN_KEYS), 64);
    Arguments sort = {buffers[0].address,
                      0,
                      keys,
                      BASE_RUN_KEYS,
                      options->ways,
                      WARPS_PER_CTA,
                      arithmetic_ns(&shape, BASE_SORT_CYCLES)};
    g_autofree TraceItem *kernels = g_new(TraceItem, rounds + 1);
    kernels[0] =
        program_shaped_kernel(&program, "sort_runs", shape, run_base_warp, &sort, sizeof sort);
    for (uint64_t round = 0; round < rounds; round++, sort.run_keys *= options->ways) {
        sort.in = buffers[round % 2].address;
        sort.out = buffers[1 - round % 2].address;
        kernels[round + 1] = merge_kernel(&program, sort);
    }
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        program_host_write(&program, buffers[0]);
        for (uint64_t i = 0; i <= rounds; i++)
            trace_add(trace, &kernels[i]);
        program_host_read(&program, buffers[rounds % 2]);
    }
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "8MiB", "Size of the keys, and of the second buffer"),
    SETTING_QUANTITY(UNIT_COUNT, SETTING_POWER_OF_TWO, Options, ways, "ways", "2", 2, 256,
                     "Runs merged at once: 2 is pairwise, and more is GPU-MMS"),
    PASSES_PARAMETER(Options, "1", "Sorts, each of keys that the CPU has just written"),
    {0},
};

const Workload merge_sort_workload = {"merge-sort",
                                      "Sorts random keys by pairwise or multiway merging",
                                      parameters, sizeof(Options), build};

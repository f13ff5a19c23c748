/* c = a * b on square matrices of floats, with a thread per element of c. */
#include "traces/workloads/toolkit/arithmetic.h"
#include "traces/workloads/toolkit/program.h"

enum { KERNEL_TILED, KERNEL_NAIVE };
static const char *const kernel_names[] = {"tiled", "naive", NULL};

enum { ROUNDS_OFF, ROUNDS_DEMAND, ROUNDS_PREFETCH, ROUNDS_PINNED, ROUNDS_COPY };
static const char *const rounds_names[] = {"off", "demand", "prefetch", "pinned", "copy", NULL};

enum { A, B, C, MATRICES };

enum {
    TILE = WARP_LANES,
    /* Shared memory, at a transaction a cycle, binds before issue does. For a tile, a warp makes
     * two loads and two stores, 32 reads of b's tile, and 8 of a's, which are 16 bytes wide and
     * count double. */
    TILE_SM_CYCLES = 2 + 2 + TILE + 2 * (TILE / 4),
    /* The naive loop is bound by its two loads a term, which also take a cycle each. */
    NAIVE_TERMS_PER_STEP = 8,
    NAIVE_STEP_SM_CYCLES = 2 * NAIVE_TERMS_PER_STEP,
};

typedef struct {
    uint64_t bytes, kernel, passes, rounds;
} Options;

typedef struct {
    uint64_t a, b, c, side, ctas_across, step_ns;
} Arguments;

static bool run_tiled_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t side = arguments->side, k = at->step * TILE;
    uint64_t x = at->cta % arguments->ctas_across * TILE;
    uint64_t y = at->cta / arguments->ctas_across * TILE + at->warp;
    uint32_t lanes = clipped_size(x, TILE, side);
    if (y < side)
        emit_floats(out, OP_READ, 0x10, arguments->a, y * side + k, clipped_size(k, TILE, side));
    if (k + at->warp < side)
        emit_floats(out, OP_READ, 0x20, arguments->b, (k + at->warp) * side + x, lanes);
    emit_op(out, op_simple(OP_BAR));
    emit_op(out, op_compute(arguments->step_ns));
    emit_op(out, op_simple(OP_BAR));
    if (k + TILE < side)
        return true;
    if (y < side)
        emit_floats(out, OP_WRITE, 0x30, arguments->c, y * side + x, lanes);
    return false;
}

static bool run_naive_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t side = arguments->side, first = at->step * NAIVE_TERMS_PER_STEP;
    uint64_t x = at->cta % arguments->ctas_across * WARP_LANES;
    uint64_t y = at->cta / arguments->ctas_across * WARPS_PER_CTA + at->warp;
    if (y >= side)
        return false;
    uint32_t lanes = clipped_size(x, WARP_LANES, side);
    uint64_t end = MIN(first + NAIVE_TERMS_PER_STEP, side);
    for (uint64_t k = first; k < end; k++) {
        emit_floats(out, OP_READ, 0x20, arguments->b, k * side + x, lanes);
        emit_floats(out, OP_READ, 0x10, arguments->a, y * side + k, 1);
    }
    emit_op(out, op_simple(OP_WAIT));
    emit_op(out, op_compute(arguments->step_ns));
    if (end == side)
        emit_floats(out, OP_WRITE, 0x30, arguments->c, y * side + x, lanes);
    return end < side;
}

static void allocate_matrices(Program *program, const char *const *names, uint64_t bytes,
                              MemoryKind kind, AddressRange *matrices)
{
    static const int order[MATRICES] = {C, A, B};
    for (const int *i = order; i < order + MATRICES; i++)
        matrices[*i] = kind == MEMORY_MANAGED
                           ? program_allocate_packed(program, names[*i], bytes)
                           : program_allocate_kind(program, names[*i], bytes, kind, NO_GPU);
}

/* A round of NVIDIA's UnifiedMemoryPerf sample. A host access to device memory is a cudaMemcpy. */
static void add_round(Program *program, uint64_t rounds, const AddressRange *on_host,
                      const AddressRange *on_gpu, const TraceItem *kernel)
{
    program_mark(program, "start");
    for (int i = A; i < C; i++)
        program_host_write(program, on_host[i]);
    for (int i = A; i < C && rounds == ROUNDS_COPY; i++)
        program_host_write(program, on_gpu[i]);
    for (int i = A; i < MATRICES && rounds == ROUNDS_PREFETCH; i++)
        program_prefetch(program, ALL_GPUS, on_gpu[i], 0);
    program_repeat(program, kernel, 1);
    for (int i = A; i < MATRICES && rounds == ROUNDS_PREFETCH; i++)
        program_prefetch(program, ALL_GPUS, on_gpu[i], PLACE_CPU);
    if (rounds == ROUNDS_COPY)
        program_host_read(program, on_gpu[C]);
    program_host_read(program, on_host[C]);
    program_mark(program, "end");
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    bool tiled = options->kernel == KERNEL_TILED;
    uint64_t side = largest_side(options->bytes / FLOAT_BYTES, 2);
    double passes = (double)options->passes, warps = (double)(side * side) / WARP_LANES;
    if (!program_check_size(2 * passes * warps * (double)side / (tiled ? TILE : 1), passes, error))
        return false;
    Program program = program_begin(trace);
    static const char *const names[] = {"a", "b", "c"}, *const copies[] = {"gpu_a", "gpu_b",
                                                                           "gpu_c"};
    uint64_t bytes = side * side * FLOAT_BYTES;
    AddressRange on_host[MATRICES], copied[MATRICES];
    const AddressRange *on_gpu = options->rounds == ROUNDS_COPY ? copied : on_host;
    allocate_matrices(&program, names, bytes,
                      options->rounds >= ROUNDS_PINNED ? MEMORY_PINNED : MEMORY_MANAGED, on_host);
    if (options->rounds == ROUNDS_COPY)
        allocate_matrices(&program, copies, bytes, MEMORY_DEVICE, copied);
    Launch shape = shape_of_square(side, tiled ? TILE : WARPS_PER_CTA, 32);
    shape.shared_bytes = tiled ? 2 * TILE * TILE * FLOAT_BYTES : 0;
    uint64_t step_ns = arithmetic_ns(&shape, tiled ? TILE_SM_CYCLES : NAIVE_STEP_SM_CYCLES);
    Arguments arguments = {
        on_gpu[A].address, on_gpu[B].address, on_gpu[C].address, side, shape.grid[0], step_ns};
    TraceItem kernel = program_shaped_kernel(&program, tiled ? "matmul_tiled" : "matmul_naive",
                                             shape, tiled ? run_tiled_warp : run_naive_warp,
                                             &arguments, sizeof arguments);
    if (options->rounds != ROUNDS_OFF) {
        for (uint64_t pass = 0; pass < options->passes; pass++)
            add_round(&program, options->rounds, on_host, on_gpu, &kernel);
        return true;
    }
    program_host_write(&program, on_host[A]);
    program_host_write(&program, on_host[B]);
    program_repeat(&program, &kernel, options->passes);
    program_host_read(&program, on_host[C]);
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "4MiB", "Size of each matrix, rounded down to a square of floats"),
    SETTING_CHOICE(kernel_names, Options, kernel, "kernel", "tiled",
                   "Through 32 x 32 tiles in shared memory, or straight from global memory"),
    PASSES_PARAMETER(Options, "1", "Launches"),
    SETTING_CHOICE(rounds_names, Options, rounds, "rounds", "off",
                   "The CPU rewrites a and b and reads c around every launch, between the marks "
                   "start and end; they move on demand, by prefetch, not at all, or by cudaMemcpy"),
    {0},
};

const Workload matmul_workload = {"matmul", "Multiplies two square matrices", parameters,
                                  sizeof(Options), build};

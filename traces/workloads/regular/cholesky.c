/* The right-looking tiled Cholesky factorisation, as task runtimes such as StarPU run it. Each tile
 * of the lower triangle is an array of floats, by columns, with a stream of its own; events order
 * the launches as their data demands, and no further. */
#include "traces/workloads/toolkit/arithmetic.h"
#include "traces/workloads/toolkit/program.h"

typedef enum { POTRF, TRSM, SYRK, GEMM } Routine;
static const char *const routine_names[] = {"potrf", "trsm", "syrk", "gemm"};

/* A CTA works on squares of SQUARE floats a side. In a step it multiplies two panels of DEPTH
 * columns, of which each warp loads its share. */
enum {
    SQUARE = 128,
    DEPTH = 32,
    STEPS_PER_PRODUCT = SQUARE / DEPTH,
    MULTIPLY_ADDS_PER_SM_CYCLE = 128,
    STEP_SM_CYCLES = SQUARE * SQUARE * DEPTH / MULTIPLY_ADDS_PER_SM_CYCLE / WARPS_PER_CTA,
};

typedef struct {
    uint64_t bytes, tiles, passes, gpus;
} Options;

/* target -= left * transpose(right), or what the routine does in its place. */
typedef struct {
    uint64_t routine, target, left, right, side, step_ns;
} Arguments;

/* A square of the target, and the products that go into it. */
typedef struct {
    uint64_t row, column, products;
} Square;

static void emit_columns(Emitter *out, OpKind kind, uint64_t pc, const Arguments *arguments,
                         uint64_t tile, uint64_t square_row, uint64_t first, uint64_t count)
{
    for (uint64_t column = first; column < first + count; column++)
        emit_floats(out, kind, pc, tile, column * arguments->side + square_row * SQUARE, SQUARE);
}

/* Potrf has a CTA for each row of squares, which takes them from the left; `step` becomes that
 * within the square. The others have one for each square, and trsm's factor is triangular. */
static Square square_at(const Arguments *arguments, uint64_t cta, uint64_t *step)
{
    uint64_t across = arguments->side / SQUARE;
    if (arguments->routine != POTRF)
        return (Square){cta % across, cta / across,
                        arguments->routine == TRSM ? cta / across + 1 : across};
    Square square = {cta, 0, 1};
    for (; *step >= square.products * STEPS_PER_PRODUCT; square.products = ++square.column + 1)
        *step -= square.products * STEPS_PER_PRODUCT;
    return square;
}

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    enum { LOADED = DEPTH / WARPS_PER_CTA, STORED = SQUARE / WARPS_PER_CTA };
    const Arguments *arguments = data;
    uint64_t step = at->step;
    Square square = square_at(arguments, at->cta, &step);
    if (arguments->routine == SYRK && square.column > square.row)
        return false;
    uint64_t first = step * DEPTH + (uint64_t)at->warp * LOADED;
    emit_columns(out, OP_READ, 0x10, arguments, arguments->left, square.row, first, LOADED);
    emit_columns(out, OP_READ, 0x20, arguments, arguments->right, square.column, first, LOADED);
    emit_op(out, op_simple(OP_BAR));
    emit_op(out, op_compute(arguments->step_ns));
    if (step + 1 < square.products * STEPS_PER_PRODUCT)
        return true;
    first = square.column * SQUARE + (uint64_t)at->warp * STORED;
    emit_columns(out, OP_READ, 0x30, arguments, arguments->target, square.row, first, STORED);
    emit_op(out, op_simple(OP_WAIT));
    emit_columns(out, OP_WRITE, 0x40, arguments, arguments->target, square.row, first, STORED);
    return arguments->routine == POTRF && square.column < square.row;
}

typedef struct {
    Program program;
    const Options *options;
    uint64_t side; /* of a tile */
    AddressRange *tiles;
} Factorisation;

typedef struct {
    uint64_t row, column;
} Tile;

static uint64_t number_of(Tile tile)
{
    return tile.row * (tile.row + 1) / 2 + tile.column;
}

/* A launch reads other tiles only once they are final, which potrf and trsm make them. */
static void add_launch(Factorisation *job, Routine routine, Tile target, Tile left, Tile right)
{
    const Options *options = job->options;
    uint64_t across = job->side / SQUARE;
    Queue queue = {options->gpus ? (int)(target.row % options->gpus) : NO_GPU,
                   1 + number_of(target)};
    if (number_of(left) != number_of(target))
        program_await(&job->program, queue, "final", number_of(left));
    if (number_of(right) != number_of(left))
        program_await(&job->program, queue, "final", number_of(right));
    Launch shape =
        shape_of_warps((routine == POTRF ? across : across * across) * WARPS_PER_CTA, 128);
    shape.shared_bytes = 2 * SQUARE * DEPTH * FLOAT_BYTES;
    Arguments arguments = {routine,
                           job->tiles[number_of(target)].address,
                           job->tiles[number_of(left)].address,
                           job->tiles[number_of(right)].address,
                           job->side,
                           arithmetic_ns(&shape, STEP_SM_CYCLES)};
    program_enqueue(&job->program, queue,
                    program_shaped_kernel(&job->program, routine_names[routine], shape, run_warp,
                                          &arguments, sizeof arguments));
    if (routine == POTRF || routine == TRSM)
        program_record(&job->program, queue, "final", number_of(target));
}

static void add_step(Factorisation *job, uint64_t k)
{
    Tile pivot = {k, k};
    add_launch(job, POTRF, pivot, pivot, pivot);
    for (uint64_t row = k + 1; row < job->options->tiles; row++)
        add_launch(job, TRSM, (Tile){row, k}, (Tile){row, k}, pivot);
    for (uint64_t row = k + 1; row < job->options->tiles; row++)
        for (uint64_t column = k + 1; column <= row; column++)
            add_launch(job, column == row ? SYRK : GEMM, (Tile){row, column}, (Tile){row, k},
                       (Tile){column, k});
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t across = largest_side(options->bytes / FLOAT_BYTES, 2) / SQUARE;
    uint64_t count = number_of((Tile){options->tiles, 0});
    if (!across)
        return fail_input(error, "bytes must be at least %d", SQUARE * SQUARE * FLOAT_BYTES);
    double passes = (double)options->passes, squares = (double)(across * options->tiles);
    double products = squares * (squares + 1) * (squares + 2) / 6;
    if (!program_check_size(passes * products * 2 * SQUARE,
                            passes * (double)(count * (options->tiles + 2)) / 3, error))
        return false;
    g_autofree AddressRange *tiles = g_new(AddressRange, count);
    Factorisation job = {program_begin(trace), options, across * SQUARE, tiles};
    for (uint64_t i = 0; i < count; i++)
        tiles[i] =
            program_allocate_numbered(&job.program, "tile", i, job.side * job.side * FLOAT_BYTES);
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        for (uint64_t i = 0; i < count; i++)
            program_host_write(&job.program, tiles[i]);
        for (uint64_t k = 0; k < options->tiles; k++)
            add_step(&job, k);
    }
    for (uint64_t i = 0; i < count; i++)
        program_host_read(&job.program, tiles[i]);
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(
        Options, "1MiB",
        "Size of each tile, rounded down to a square of floats with a multiple of 128 a side"),
    SETTING_COUNT(Options, tiles, "tiles", "4", 1, 64, "Tiles along a side of the matrix"),
    PASSES_PARAMETER(Options, "1",
                     "Factorisations, before each of which the CPU writes the matrix"),
    SETTING_COUNT(Options, gpus, "gpus", "0", 0, TRACE_MOST_GPUS,
                  "GPUs over which rows of tiles are dealt, each updating its own; with 0 no "
                  "launch names a GPU"),
    {0},
};

const Workload cholesky_workload = {"cholesky",
                                    "Factorises a matrix tile by tile, as a graph of launches",
                                    parameters, sizeof(Options), build};

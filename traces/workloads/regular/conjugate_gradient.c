/* Conjugate gradient on the 5-point Poisson matrix of a square grid, in CSR form, with a thread per
 * row. An iteration has three phases, each a launch or a stretch between grid barriers. */
#include "traces/workloads/toolkit/persistent.h"

enum { OFFSETS, COLUMNS, VALUES, X, R, P, Q, SUMS, ARRAYS };
enum { PHASE_MULTIPLY, PHASE_UPDATE, PHASE_DIRECTION, PHASES };

enum {
    ENTRIES_PER_ROW = 5,
    MATRIX_ROW_BYTES = (1 + 2 * ENTRIES_PER_ROW) * FLOAT_BYTES,
    VECTOR_ROW_BYTES = 4 * FLOAT_BYTES,
    ACCESSES_PER_ITERATION = 20,
    INSTRUCTIONS_PER_PHASE = 24, /* an estimate */
};

typedef struct {
    uint64_t bytes, passes;
    PersistenceOptions persistence;
} Options;

/* In a turn, each warp of a CTA takes 32 rows. The first turns' rows may be on chip. */
typedef struct {
    uint64_t arrays[ARRAYS];
    uint64_t side, rows, warps, turns, turns_with_vectors, turns_with_matrix;
    uint64_t first_phase, phases, phase_ns;
    bool is_persistent;
} Arguments;

typedef struct {
    const Arguments *solver;
    Emitter *out;
    uint64_t first, lanes;
    bool has_vectors, has_matrix, is_first_iteration, is_last_iteration;
} Rows;

static void emit_rows(const Rows *rows, OpKind kind, int array, bool is_needed)
{
    uint64_t width = array == COLUMNS || array == VALUES ? ENTRIES_PER_ROW : 1;
    if (is_needed)
        emit_floats(rows->out, kind, 0x100 * (kind + 1U) + 0x10 * (unsigned)array,
                    rows->solver->arrays[array], rows->first * width,
                    rows->lanes * width + (array == OFFSETS));
}

/* q = A p. The entries of p are other CTAs' too, so they always come from global memory. */
static void emit_multiply(const Rows *rows)
{
    const Arguments *solver = rows->solver;
    for (int array = OFFSETS; array <= VALUES; array++) {
        emit_rows(rows, OP_READ, array, !rows->has_matrix || rows->is_first_iteration);
        if (array != COLUMNS)
            emit_op(rows->out, op_simple(OP_WAIT));
    }
    const uint64_t reach[ENTRIES_PER_ROW] = {0, solver->side - 1, solver->side, solver->side + 1,
                                             2 * solver->side};
    for (uint64_t i = 0; i < ENTRIES_PER_ROW; i++) {
        uint64_t shifted = rows->first + reach[i],
                 first = MAX(shifted, solver->side) - solver->side;
        uint64_t end = MIN(MAX(shifted + rows->lanes, solver->side) - solver->side, solver->rows);
        emit_floats(rows->out, OP_READ, 0x400 + 0x10 * i, solver->arrays[P], first,
                    end - MIN(first, end));
    }
    emit_rows(rows, OP_WRITE, Q, !rows->has_vectors);
}

static void emit_phase(const Rows *rows, uint64_t phase)
{
    bool is_global = !rows->has_vectors;
    emit_op(rows->out, op_compute(rows->solver->phase_ns));
    if (phase == PHASE_MULTIPLY) {
        emit_multiply(rows);
    } else if (phase == PHASE_UPDATE) { /* x += a p; r -= a q */
        for (int array = X; array <= Q; array++)
            emit_rows(rows, OP_READ, array, is_global || (array <= R && rows->is_first_iteration));
        emit_rows(rows, OP_WRITE, X, is_global || rows->is_last_iteration);
        emit_rows(rows, OP_WRITE, R, is_global);
    } else { /* p = r + b p */
        emit_rows(rows, OP_READ, R, is_global);
        emit_rows(rows, OP_READ, P, is_global);
        emit_rows(rows, OP_WRITE, P, true);
    }
}

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *solver = data;
    uint64_t turn = at->step % solver->turns, count = at->step / solver->turns;
    uint64_t phase = (solver->first_phase + count) % PHASES;
    uint64_t first = ((at->cta * solver->turns + turn) * solver->warps + at->warp) * WARP_LANES;
    Rows rows = {solver,
                 out,
                 first,
                 clipped_size(first, WARP_LANES, solver->rows),
                 turn < solver->turns_with_vectors,
                 turn < solver->turns_with_matrix,
                 count < PHASES,
                 count + PHASES >= solver->phases};
    /* The dot product of the phase before gives this one's coefficient. */
    if (!turn && !at->warp && phase != PHASE_MULTIPLY)
        emit_floats(out, OP_READ, 0x10, solver->arrays[SUMS], (phase - 1) * WARP_LANES, 1);
    if (rows.lanes)
        emit_phase(&rows, phase);
    if (turn + 1 < solver->turns)
        return true;
    if (phase != PHASE_DIRECTION) {
        emit_op(out, op_simple(OP_BAR));
        emit_floats(out, OP_ATOMIC, 0x20, solver->arrays[SUMS], phase * WARP_LANES, !at->warp);
    }
    if (solver->is_persistent)
        emit_grid_sync(out, at);
    return count + 1 < solver->phases;
}

/* Vectors save the most traffic for each byte of storage, so they are cached first. */
static Launch plan_persistent(Arguments *solver, const Options *options)
{
    uint64_t turns = divide_up(solver->rows, PERSISTENT_THREADS);
    uint64_t room = options->persistence.execution == EXECUTION_CACHED
                        ? options->persistence.cache_bytes / PERSISTENT_THREADS
                        : 0;
    solver->is_persistent = true;
    solver->warps = PERSISTENT_WARPS;
    solver->phases = PHASES * options->passes;
    solver->turns = divide_up(turns, options->persistence.ctas);
    solver->turns_with_vectors = MIN(solver->turns, room / VECTOR_ROW_BYTES);
    uint64_t used = solver->turns_with_vectors * VECTOR_ROW_BYTES;
    solver->turns_with_matrix = MIN(solver->turns, (room - used) / MATRIX_ROW_BYTES);
    used += solver->turns_with_matrix * MATRIX_ROW_BYTES;
    return (Launch){.grid = {(uint32_t)divide_up(turns, solver->turns), 1, 1},
                    .block = {PERSISTENT_THREADS, 1, 1},
                    .registers = 48,
                    .shared_bytes = MIN(used * PERSISTENT_THREADS, MOST_SHARED_BYTES_PER_CTA)};
}

static bool build(Trace *trace, const void *data, GError **error)
{
    static const char *const names[] = {"offsets", "columns", "values", "x", "r", "p", "q", "sums"};
    static const char *const phase_names[] = {"cg_multiply", "cg_update", "cg_direction"};
    const Options *options = data;
    uint64_t side = largest_side(options->bytes / FLOAT_BYTES, 2), rows = side * side;
    bool is_loop = options->persistence.execution == EXECUTION_LOOP;
    double passes = (double)options->passes;
    if (!program_check_size(ACCESSES_PER_ITERATION * passes * (double)rows / WARP_LANES,
                            is_loop ? PHASES * passes : 1, error))
        return false;
    Program program = program_begin(trace);
    Arguments solver = {
        .side = side, .rows = rows, .warps = WARPS_PER_CTA, .turns = 1, .phases = 1};
    for (int array = 0; array < ARRAYS; array++) {
        uint64_t floats = array == SUMS                         ? 2 * WARP_LANES
                          : array == COLUMNS || array == VALUES ? ENTRIES_PER_ROW * rows
                                                                : rows + (array == OFFSETS);
        AddressRange range = program_allocate(&program, names[array], floats * FLOAT_BYTES);
        solver.arrays[array] = range.address;
        if (array < Q)
            program_host_write(&program, range);
    }
    Launch shape = is_loop ? shape_of_threads(rows, 32) : plan_persistent(&solver, options);
    solver.phase_ns = instructions_ns(&shape, INSTRUCTIONS_PER_PHASE);
    TraceItem kernels[PHASES];
    uint64_t count = is_loop ? PHASES : 1;
    for (; solver.first_phase < count; solver.first_phase++)
        kernels[solver.first_phase] =
            program_shaped_kernel(&program, is_loop ? phase_names[solver.first_phase] : "cg", shape,
                                  run_warp, &solver, sizeof solver);
    for (uint64_t i = 0; i < (is_loop ? PHASES * options->passes : 1); i++)
        trace_add(trace, &kernels[i % count]);
    program_host_read(&program, (AddressRange){solver.arrays[X], rows * FLOAT_BYTES});
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "2MiB",
                    "Size of each of the four vectors; the matrix is 11 times as large"),
    PASSES_PARAMETER(Options, "4", "Iterations"),
    PERSISTENCE_PARAMETERS(Options),
    {0},
};

const Workload conjugate_gradient_workload = {
    "cg", "Solves a sparse Poisson system by conjugate gradient", parameters, sizeof(Options),
    build};

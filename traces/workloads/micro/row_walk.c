/* A matrix times a vector with a thread for each row, as in PolyBench's mvt and bicg. Every row is
 * live at once, so this thrashes as soon as the part of them in use does not fit. */
#include "traces/workloads/toolkit/program.h"

typedef struct {
    uint64_t bytes, columns, passes;
} Options;

typedef struct {
    uint64_t matrix, vector, result, side, first_column, columns;
} Arguments;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    uint64_t row = 0, side = arguments->side;
    uint32_t lanes = warp_elements(at, side, &row);
    if (!lanes)
        return false;
    uint64_t column = (arguments->first_column + at->step) % side;
    emit_strided(out, OP_READ, 0x10, arguments->matrix + (row * side + column) * FLOAT_BYTES, lanes,
                 side * FLOAT_BYTES);
    emit_floats(out, OP_READ, 0x20, arguments->vector, column, 1);
    emit_floats(out, OP_WRITE, 0x30, arguments->result, row, lanes);
    return at->step + 1 < arguments->columns;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t side = largest_side(options->bytes / FLOAT_BYTES, 2);
    uint64_t columns = options->columns == SETTING_AUTO ? side : options->columns;
    if (columns > side)
        return fail_input(error, "columns: a row has only %" PRIu64, side);
    double passes = (double)options->passes;
    if (!program_check_size(3 * passes * (double)(side * columns) / WARP_LANES, passes, error))
        return false;
    Program program = program_begin(trace);
    AddressRange matrix = program_allocate(&program, "matrix", side * side * FLOAT_BYTES);
    AddressRange result = program_allocate(&program, "result", side * FLOAT_BYTES);
    AddressRange vector = program_allocate(&program, "vector", side * FLOAT_BYTES);
    program_host_write(&program, matrix);
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        Arguments arguments = {matrix.address, vector.address,        result.address,
                               side,           pass * columns % side, columns};
        TraceItem kernel = program_shaped_kernel(&program, "rows", shape_of_threads(side, 16),
                                                 run_warp, &arguments, sizeof arguments);
        trace_add(trace, &kernel);
    }
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "16MiB", "Size of the matrix, rounded down to a square of floats"),
    SETTING_QUANTITY(UNIT_COUNT, SETTING_MAY_BE_AUTO, Options, columns, "columns", "auto", 1,
                     INT32_MAX, "That one launch walks; auto is all"),
    PASSES_PARAMETER(Options, "1", "Launches, each going on where the last stopped"),
    {0},
};

const Workload row_walk_workload = {"row-walk",
                                    "Multiplies a matrix by a vector, each thread walking one row",
                                    parameters, sizeof(Options), build};

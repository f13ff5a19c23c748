/* PolyBench's FDTD-2D: each step updates the fields ey, ex and hz, with a thread per cell. */
#include "traces/workloads/toolkit/program.h"

enum { CTA_ROWS = 8, SAMPLED_EVERY = 1000 };
typedef enum { UPDATE_EY, UPDATE_EX, UPDATE_HZ, UPDATES } Update;

typedef struct {
    uint64_t bytes, passes;
} Options;

typedef struct {
    uint64_t source, ex, ey, hz, side, ctas_across;
    Update update;
} Arguments;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *fields = data;
    uint64_t side = fields->side, x = at->cta % fields->ctas_across * WARP_LANES;
    uint64_t y = at->cta / fields->ctas_across * CTA_ROWS + at->warp;
    uint64_t cell = y * side + x, ex_cell = cell + y, lanes = clipped_size(x, WARP_LANES, side);
    if (y >= side)
        return false;
    if (fields->update == UPDATE_EY && !y) {
        emit_floats(out, OP_READ, 0x10, fields->source, 0, 1);
        emit_floats(out, OP_WRITE, 0x20, fields->ey, cell, lanes);
    } else if (fields->update == UPDATE_EY) {
        emit_floats(out, OP_READ, 0x30, fields->ey, cell, lanes);
        emit_floats(out, OP_READ, 0x40, fields->hz, cell, lanes);
        emit_floats(out, OP_READ, 0x50, fields->hz, cell - side, lanes);
        emit_floats(out, OP_WRITE, 0x60, fields->ey, cell, lanes);
    } else if (fields->update == UPDATE_EX) {
        uint64_t edge = x == 0;
        emit_floats(out, OP_READ, 0x10, fields->ex, ex_cell + edge, lanes - edge);
        emit_floats(out, OP_READ, 0x20, fields->hz, cell + edge, lanes - edge);
        emit_floats(out, OP_READ, 0x30, fields->hz, cell + edge - 1, lanes - edge);
        emit_floats(out, OP_WRITE, 0x40, fields->ex, ex_cell + edge, lanes - edge);
    } else {
        emit_floats(out, OP_READ, 0x10, fields->hz, cell, lanes);
        emit_floats(out, OP_READ, 0x20, fields->ex, ex_cell + 1, lanes);
        emit_floats(out, OP_READ, 0x30, fields->ex, ex_cell, lanes);
        emit_floats(out, OP_READ, 0x40, fields->ey, cell + side, lanes);
        emit_floats(out, OP_READ, 0x50, fields->ey, cell, lanes);
        emit_floats(out, OP_WRITE, 0x60, fields->hz, cell, lanes);
    }
    return false;
}

static bool build(Trace *trace, const void *data, GError **error)
{
    static const char *const names[UPDATES] = {"update_ey", "update_ex", "update_hz"};
    const Options *options = data;
    uint64_t side = largest_side(options->bytes / FLOAT_BYTES, 2);
    double passes = (double)options->passes;
    if (!program_check_size(14 * passes * (double)(side * side) / WARP_LANES, UPDATES * passes,
                            error))
        return false;
    Program program = program_begin(trace);
    AddressRange source = program_allocate(&program, "source", options->passes * FLOAT_BYTES);
    AddressRange fields[UPDATES];
    fields[0] = program_allocate(&program, "ex", side * (side + 1) * FLOAT_BYTES);
    fields[1] = program_allocate(&program, "ey", side * (side + 1) * FLOAT_BYTES);
    fields[2] = program_allocate(&program, "hz", side * side * FLOAT_BYTES);
    program_host_write(&program, source);
    program_host_together(&program, fields, UPDATES, true);
    Launch shape = shape_of_square(side, CTA_ROWS, 16);
    TraceItem kernels[UPDATES];
    for (Update update = 0; update < UPDATES; update++) {
        Arguments arguments = {source.address,
                               fields[0].address,
                               fields[1].address,
                               fields[2].address,
                               side,
                               shape.grid[0],
                               update};
        kernels[update] = program_shaped_kernel(&program, names[update], shape, run_warp,
                                                &arguments, sizeof arguments);
    }
    for (uint64_t launch = 0; launch < UPDATES * options->passes; launch++)
        program_repeat(&program, &kernels[launch % UPDATES], 1);
    TraceItem sample = trace_item(ITEM_HOST);
    sample.host = (HostAccess){&fields[2], 1, 1, (uint64_t)SAMPLED_EVERY * FLOAT_BYTES, false};
    trace_add(trace, &sample);
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "4MiB", "Size of the field hz, rounded down to a square of floats"),
    PASSES_PARAMETER(Options, "1", "Time steps, of three launches each"),
    {0},
};

const Workload fdtd2d_workload = {
    "fdtd2d", "Steps an electromagnetic field in two dimensions, as PolyBench does", parameters,
    sizeof(Options), build};

#include "traces/workloads/stencil.h"

void stencil_add_program(Trace *trace, const char *name, Launch shape, WarpProgram sweep,
                         StencilArguments arguments, uint64_t passes)
{
    Program program = program_begin(trace);
    uint64_t bytes = arguments.width * arguments.height * arguments.depth * FLOAT_BYTES;
    AddressRange grids[2];
    for (uint64_t i = 0; i < 2; i++)
        grids[i] = program_allocate_numbered(&program, "grid", i, bytes);
    program_host_write(&program, grids[0]);
    arguments.ctas_across = shape.grid[0];
    arguments.ctas_down = shape.grid[1];
    TraceItem sweeps[2];
    for (size_t i = 0; i < 2; i++) {
        arguments.in = grids[i].address;
        arguments.out = grids[1 - i].address;
        sweeps[i] =
            program_shaped_kernel(&program, name, shape, sweep, &arguments, sizeof arguments);
    }
    for (uint64_t pass = 0; pass < passes; pass++)
        trace_add(trace, &sweeps[pass % 2]);
    program_host_read(&program, grids[passes % 2]);
}

void stencil_emit_plane(Emitter *out, const StencilArguments *grid, uint64_t x, uint64_t y,
                        uint64_t z, uint32_t lanes)
{
    uint64_t width = grid->width, row = (z * grid->height + y) * width, last = x + lanes - 1;
    uint64_t left = x - (x > 0), left_last = last - (last > 0);
    uint64_t right = MIN(x + 1, width - 1), right_last = MIN(last + 1, width - 1);
    uint64_t above = y > 0 ? row - width : row, below = y + 1 < grid->height ? row + width : row;
    emit_floats(out, OP_READ, 0x10, grid->in, row + left, left_last - left + 1);
    emit_floats(out, OP_READ, 0x20, grid->in, row + x, lanes);
    emit_floats(out, OP_READ, 0x30, grid->in, row + right, right_last - right + 1);
    emit_floats(out, OP_READ, 0x40, grid->in, above + x, lanes);
    emit_floats(out, OP_READ, 0x50, grid->in, below + x, lanes);
}

#include "traces/workloads/regular/stencil.h"

enum {
    CTA_COLUMNS = 1024,
    USUAL_BAND = 16,
    /* SM cycles for 32 cells of the 5-point kernel. From global memory it is fitted to the captured
     * kernel. On chip it is the shared-memory transactions: four loads and a store. */
    SWEPT_CYCLES = 9,
    ON_CHIP_CYCLES = 5,
    CYCLES_PER_FURTHER_POINT = 1, /* an estimate */
};

Launch stencil_cut(Stencil *grid, uint64_t tile_width, uint64_t tile_rows)
{
    grid->tile_width = MIN(tile_width, divide_up(grid->width, WARP_LANES) * WARP_LANES);
    grid->tile_rows = tile_rows;
    grid->tiles_across = divide_up(grid->width, grid->tile_width);
    grid->tiles_down = divide_up(grid->rows, tile_rows);
    uint64_t bands = divide_up(grid->slices, grid->band);
    grid->tiles = grid->tiles_across * grid->tiles_down * bands;
    return (Launch){.grid = {(uint32_t)grid->tiles_across,
                             (uint32_t)(grid->is_cube ? grid->tiles_down : bands),
                             (uint32_t)(grid->is_cube ? bands : 1)},
                    .block = {(uint32_t)grid->tile_width, (uint32_t)tile_rows, 1},
                    .registers = 32};
}

void stencil_set_costs(Stencil *grid, const Launch *shape)
{
    double further = grid->is_cube ? 2 * CYCLES_PER_FURTHER_POINT : 0;
    grid->swept_ns = arithmetic_ns(shape, SWEPT_CYCLES + further);
    grid->on_chip_ns = arithmetic_ns(shape, ON_CHIP_CYCLES + further);
}

StencilCell stencil_tile_origin(const Stencil *grid, uint64_t tile)
{
    uint64_t line = tile / grid->tiles_across;
    return (StencilCell){tile % grid->tiles_across * grid->tile_width,
                         line % grid->tiles_down * grid->tile_rows,
                         line / grid->tiles_down * grid->band};
}

uint32_t stencil_place_warp(const Stencil *grid, uint64_t tile, uint32_t warp, StencilCell *cell)
{
    uint32_t warps_across = (uint32_t)grid->tile_width / WARP_LANES;
    *cell = stencil_tile_origin(grid, tile);
    cell->x += warp % warps_across * WARP_LANES;
    cell->y += warp / warps_across;
    return cell->y < grid->rows ? clipped_size(cell->x, WARP_LANES, grid->width) : 0;
}

void stencil_emit_update(Emitter *out, const Stencil *grid, StencilCell cell, uint32_t lanes)
{
    uint64_t width = grid->width, plane = width * grid->rows, index = stencil_index(grid, cell);
    uint64_t x = cell.x, row = index - x, last = x + lanes - 1;
    uint64_t left = x - (x > 0), left_last = last - (last > 0);
    uint64_t right = MIN(x + 1, width - 1), right_last = MIN(last + 1, width - 1);
    emit_op(out, op_compute(grid->swept_ns));
    emit_floats(out, OP_READ, 0x10, grid->in, row + left, left_last - left + 1);
    emit_floats(out, OP_READ, 0x20, grid->in, index, lanes);
    emit_floats(out, OP_READ, 0x30, grid->in, row + right, right_last - right + 1);
    if (grid->is_cube) {
        emit_floats(out, OP_READ, 0x40, grid->in, cell.y ? index - width : index, lanes);
        emit_floats(out, OP_READ, 0x50, grid->in, cell.y + 1 < grid->rows ? index + width : index,
                    lanes);
    }
    emit_floats(out, OP_READ, 0x60, grid->in, cell.slice ? index - plane : index, lanes);
    emit_floats(out, OP_READ, 0x70, grid->in, cell.slice + 1 < grid->slices ? index + plane : index,
                lanes);
    emit_floats(out, OP_WRITE, 0x80, grid->out, index, lanes);
}

static bool run_sweep_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Stencil *grid = data;
    StencilCell cell;
    uint32_t lanes = stencil_place_warp(grid, at->cta, at->warp, &cell);
    if (!lanes)
        return false;
    cell.slice += at->step;
    stencil_emit_update(out, grid, cell, lanes);
    return at->step + 1 < grid->band && cell.slice + 1 < grid->slices;
}

static TraceItem make_kernel(Program *program, const char *name, Stencil grid,
                             const StencilOptions *options)
{
    Launch shape;
    WarpProgram run_warp = run_sweep_warp;
    if (options->persistence.execution != EXECUTION_LOOP) {
        shape = stencil_plan_persistent(&grid, &options->persistence);
        run_warp = stencil_run_persistent_warp;
    } else if (options->depth > 1) {
        shape = stencil_plan_blocked(&grid, options->depth);
        run_warp = stencil_run_blocked_warp;
    } else {
        shape = grid.is_cube ? stencil_cut(&grid, WARP_LANES, WARPS_PER_CTA)
                             : stencil_cut(&grid, CTA_COLUMNS, 1);
    }
    stencil_set_costs(&grid, &shape);
    return program_shaped_kernel(program, name, shape, run_warp, &grid, sizeof grid);
}

bool stencil_build(Trace *trace, const char *name, Stencil grid, const StencilOptions *options,
                   GError **error)
{
    bool is_persistent = options->persistence.execution != EXECUTION_LOOP;
    if (is_persistent && options->depth > 1)
        return fail_input(error, "a depth above 1 needs execution=loop");
    uint64_t passes = options->passes, steps = is_persistent ? passes : options->depth;
    uint64_t launches = divide_up(passes, steps);
    double warps = (double)(divide_up(grid.width, WARP_LANES) * grid.rows * grid.slices);
    if (!program_check_size((grid.is_cube ? 8 : 6) * (double)passes * warps, (double)launches,
                            error))
        return false;
    grid.band =
        options->band == SETTING_AUTO ? USUAL_BAND + 4 * (options->depth - 1) : options->band;
    grid.band = MIN(grid.band, grid.slices);
    Program program = program_begin(trace);
    AddressRange grids[2];
    for (uint64_t i = 0; i < 2; i++)
        grids[i] = program_allocate_numbered(&program, "grid", i,
                                             grid.width * grid.rows * grid.slices * FLOAT_BYTES);
    program_host_write(&program, grids[0]);
    TraceItem kernels[2];
    for (uint64_t launch = 0; launch < launches; launch++) {
        grid.in = grids[launch % 2].address;
        grid.out = grids[1 - launch % 2].address;
        grid.steps = MIN(steps, passes - launch * steps);
        if (launch < 2 || grid.steps < steps)
            kernels[launch % 2] = make_kernel(&program, name, grid, options);
        trace_add(trace, &kernels[launch % 2]);
    }
    program_host_read(&program, grids[(is_persistent ? passes : launches) % 2]);
    return true;
}

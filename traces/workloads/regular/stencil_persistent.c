/* The stencil in one launch. A CTA takes consecutive tiles, and may keep their first slices on chip
 * from step to step. Of those it reads only the halo, and writes only the rim that its neighbours
 * need, until the last step writes them all. */
#include "traces/workloads/regular/stencil.h"

enum { CUBE_TILE_ROWS = 8, SLICES_PER_BARRIER = 16, PERSISTENT_REGISTERS = 48 };

Launch stencil_plan_persistent(Stencil *grid, const PersistenceOptions *options)
{
    uint64_t rows = grid->is_cube ? CUBE_TILE_ROWS : 1;
    Launch shape = stencil_cut(grid, PERSISTENT_THREADS / rows, rows);
    uint64_t slice_bytes = grid->tile_width * rows * FLOAT_BYTES;
    grid->tiles_per_cta = divide_up(grid->tiles, options->ctas);
    if (options->execution == EXECUTION_CACHED)
        grid->cached_slices =
            MIN(options->cache_bytes / slice_bytes, grid->tiles_per_cta * grid->band);
    shape.grid[0] = (uint32_t)divide_up(grid->tiles, grid->tiles_per_cta);
    shape.grid[1] = shape.grid[2] = 1;
    shape.registers = PERSISTENT_REGISTERS;
    shape.shared_bytes = MIN(grid->cached_slices * slice_bytes, MOST_SHARED_BYTES_PER_CTA);
    return shape;
}

/* A warp's part of one slice of one of its CTA's tiles. */
typedef struct {
    StencilCell cell;
    uint32_t lanes;
    bool exists;
    uint64_t place, cached; /* in the tile's band; and how many of those are on chip */
} Turn;

static Turn find_turn(const Stencil *grid, const WarpPosition *at, uint64_t number)
{
    uint64_t tile = at->cta * grid->tiles_per_cta + number / grid->band;
    Turn turn = {.place = number % grid->band};
    if (tile >= grid->tiles)
        return turn;
    turn.lanes = stencil_place_warp(grid, tile, at->warp, &turn.cell);
    uint64_t slices = MIN(grid->band, grid->slices - turn.cell.slice);
    turn.cached = clipped_size(number - turn.place, (uint32_t)slices, grid->cached_slices);
    turn.exists = turn.place < slices;
    turn.cell.slice += turn.place;
    return turn;
}

/* The cells just outside the tile's sides if reading, or just inside if writing. */
static void emit_sides(Emitter *out, OpKind kind, const Stencil *grid, const Turn *turn)
{
    uint64_t array = kind == OP_READ ? grid->in : grid->out, outward = kind == OP_READ;
    uint64_t x = turn->cell.x, y = turn->cell.y, index = stencil_index(grid, turn->cell);
    uint64_t pc = kind == OP_READ ? 0x100 : 0x200;
    if (x && x % grid->tile_width == 0)
        emit_floats(out, kind, pc, array, index - outward, 1);
    if (x + WARP_LANES < grid->width && (x + WARP_LANES) % grid->tile_width == 0)
        emit_floats(out, kind, pc + 0x10, array, index + WARP_LANES - 1 + outward, 1);
    if (y && y % grid->tile_rows == 0)
        emit_floats(out, kind, pc + 0x20, array, index - outward * grid->width, turn->lanes);
    if (y + 1 < grid->rows && (y + 1) % grid->tile_rows == 0)
        emit_floats(out, kind, pc + 0x30, array, index + outward * grid->width, turn->lanes);
}

static void emit_cached_update(Emitter *out, const Stencil *grid, const Turn *turn,
                               bool is_last_step)
{
    StencilCell before = turn->cell, after = turn->cell;
    before.slice -= before.slice > 0;
    after.slice = MIN(after.slice + turn->cached, grid->slices - 1);
    if (!turn->place) {
        emit_floats(out, OP_READ, 0x90, grid->in, stencil_index(grid, before), turn->lanes);
        emit_floats(out, OP_READ, 0xa0, grid->in, stencil_index(grid, after), turn->lanes);
        emit_op(out, op_simple(OP_WAIT));
    }
    emit_sides(out, OP_READ, grid, turn);
    emit_op(out, op_compute(grid->on_chip_ns));
    if (is_last_step || !turn->place || turn->place + 1 == turn->cached)
        emit_floats(out, OP_WRITE, 0xb0, grid->out, stencil_index(grid, turn->cell), turn->lanes);
    else
        emit_sides(out, OP_WRITE, grid, turn);
}

bool stencil_run_persistent_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    Stencil grid = *(const Stencil *)data;
    if (at->step < grid.cached_slices) {
        Turn turn = find_turn(&grid, at, at->step);
        if (turn.exists)
            emit_floats(out, OP_READ, 0x08, grid.in, stencil_index(&grid, turn.cell), turn.lanes);
        if (at->step + 1 == grid.cached_slices)
            emit_op(out, op_simple(OP_BAR));
        return true;
    }
    uint64_t turns = grid.tiles_per_cta * grid.band, done = at->step - grid.cached_slices;
    uint64_t time_step = done / turns;
    if (time_step % 2) {
        grid.in = grid.out;
        grid.out = ((const Stencil *)data)->in;
    }
    Turn turn = find_turn(&grid, at, done % turns);
    bool is_cached = turn.place < turn.cached, is_last_step = time_step + 1 == grid.steps;
    if (turn.lanes && is_cached)
        emit_cached_update(out, &grid, &turn, is_last_step);
    else if (turn.lanes && turn.exists)
        stencil_emit_update(out, &grid, turn.cell, turn.lanes);
    if (is_cached && (turn.place + 1) % SLICES_PER_BARRIER == 0)
        emit_op(out, op_simple(OP_BAR));
    if (done % turns + 1 < turns)
        return true;
    emit_grid_sync(out, at);
    return !is_last_step;
}

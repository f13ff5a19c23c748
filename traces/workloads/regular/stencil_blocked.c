/* Temporal blocking with overlapped tiles, as in EBISU (Zhang et al., ICS 2023). A CTA streams its
 * tile through queues on chip, a slice at a time, and advances it several steps on the way. It
 * reads and recomputes a halo as deep as the steps are many, so CTAs exchange nothing. */
#include "traces/workloads/regular/stencil.h"

enum { CUBE_TILE_SIDE = 64, LEAST_CUBE_TILE_ROWS = 8, BLOCKED_REGISTERS = 64 };

/* Each step keeps two slices, and one more is arriving. */
static uint64_t queue_bytes(const Stencil *grid, uint64_t width, uint64_t rows, uint64_t depth)
{
    uint64_t slice = (width + 2 * depth) * (grid->is_cube ? rows + 2 * depth : 1);
    return (2 * depth + 1) * slice * FLOAT_BYTES;
}

/* Tiles shrink until their queues fit. If even the least does not, replay warns of it. */
Launch stencil_plan_blocked(Stencil *grid, uint64_t depth)
{
    uint64_t width = grid->is_cube ? CUBE_TILE_SIDE : PERSISTENT_THREADS;
    uint64_t rows = grid->is_cube ? CUBE_TILE_SIDE : 1;
    while (queue_bytes(grid, width, rows, depth) > MOST_SHARED_BYTES_PER_CTA) {
        if (rows > LEAST_CUBE_TILE_ROWS && (rows >= width || width == WARP_LANES))
            rows /= 2;
        else if (width > WARP_LANES)
            width /= 2;
        else
            break;
    }
    Launch shape = stencil_cut(grid, width, rows);
    shape.block[0] = (uint32_t)MIN(PERSISTENT_THREADS, grid->tile_width * rows);
    shape.block[1] = 1;
    shape.registers = BLOCKED_REGISTERS;
    shape.shared_bytes = queue_bytes(grid, grid->tile_width, rows, depth);
    return shape;
}

typedef struct {
    uint64_t first, end;
} Extent;

static Extent widen(uint64_t first, uint64_t size, uint64_t halo, uint64_t limit)
{
    return (Extent){first - MIN(first, halo), MIN(first + size + halo, limit)};
}

static uint64_t warps_of(const Stencil *grid)
{
    return MIN(PERSISTENT_WARPS, grid->tile_width * grid->tile_rows / WARP_LANES);
}

/* The warps take turns at pieces of 32 cells. Returns the number of cells. */
static uint64_t emit_rectangle(Emitter *out, OpKind kind, const Stencil *grid, StencilCell origin,
                               uint64_t halo, uint32_t warp)
{
    Extent across = widen(origin.x, grid->tile_width, halo, grid->width);
    Extent down = widen(origin.y, grid->tile_rows, halo, grid->rows);
    uint64_t start = across.first - across.first % WARP_LANES;
    uint64_t per_row = divide_up(across.end - start, WARP_LANES), rows = down.end - down.first;
    for (uint64_t piece = warp; piece < per_row * rows; piece += warps_of(grid)) {
        uint64_t x = start + piece % per_row * WARP_LANES;
        StencilCell cell = {MAX(x, across.first), down.first + piece / per_row, origin.slice};
        emit_floats(out, kind, kind == OP_READ ? 0x10 : 0x20,
                    kind == OP_READ ? grid->in : grid->out, stencil_index(grid, cell),
                    MIN(x + WARP_LANES, across.end) - cell.x);
    }
    return (across.end - across.first) * rows;
}

/* A slice leaves the queues `steps` turns after it entered them. The next one's loads overlap the
 * arithmetic. */
bool stencil_run_blocked_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Stencil *grid = data;
    StencilCell origin = stencil_tile_origin(grid, at->cta), cell = origin;
    Extent read = widen(origin.slice, grid->band, grid->steps, grid->slices);
    uint64_t written_end = MIN(origin.slice + grid->band, grid->slices);
    uint64_t front = cell.slice = read.first + at->step;
    if (front < read.end) {
        uint64_t cells = emit_rectangle(out, OP_READ, grid, cell, grid->steps, at->warp);
        emit_op(out,
                op_compute(grid->on_chip_ns * grid->steps * cells / WARP_LANES / warps_of(grid)));
    }
    emit_op(out, op_simple(OP_BAR));
    if (front >= origin.slice + grid->steps) {
        cell.slice = front - grid->steps;
        emit_rectangle(out, OP_WRITE, grid, cell, 0, at->warp);
    }
    return front + 1 < written_end + grid->steps;
}

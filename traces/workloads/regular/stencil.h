/* What the stencils share: two grids that trade places after each sweep, with clamped edges.
 *
 * A grid is a stack of slices: the rows of a 2D grid, or the planes of a cube. A tile is a
 * rectangle of each slice in a band of them, which a CTA sweeps from the first to the last. */
#pragma once

#include "traces/workloads/toolkit/persistent.h"

typedef struct {
    uint64_t bytes, width, band, passes, depth;
    PersistenceOptions persistence;
} StencilOptions;

#define STENCIL_PARAMETERS                                                                         \
    SETTING_QUANTITY(UNIT_COUNT, SETTING_MAY_BE_AUTO, StencilOptions, band, "band", "auto", 1,     \
                     INT32_MAX,                                                                    \
                     "Rows or planes that a CTA sweeps in one go; auto is 16 + 4 for "             \
                     "each further step of depth"),                                                \
        PASSES_PARAMETER(StencilOptions, "4", "Time steps"),                                       \
        SETTING_COUNT(StencilOptions, depth, "depth", "1", 1, 256,                                 \
                      "Time steps to a launch, by temporal blocking (EBISU)"),                     \
        PERSISTENCE_PARAMETERS(StencilOptions)

typedef struct {
    uint64_t in, out;
    uint64_t width, rows, slices; /* a 2D grid has one row to a slice */
    bool is_cube;
    uint64_t tile_width, tile_rows, band;
    uint64_t tiles_across, tiles_down, tiles;
    uint64_t steps;                        /* of time, in this launch */
    uint64_t tiles_per_cta, cached_slices; /* of a persistent CTA */
    uint64_t swept_ns, on_chip_ns;         /* a warp's work on 32 cells, by where they are */
} Stencil;

/* The first cell of a tile, or of a warp's part of it. */
typedef struct {
    uint64_t x, y, slice;
} StencilCell;

/* Adds the whole program, for a grid whose extent is filled in. */
bool stencil_build(Trace *trace, const char *name, Stencil grid, const StencilOptions *options,
                   GError **error);

/* Each of these sets the tiles and costs of one kind of kernel, and returns its shape. */
Launch stencil_plan_persistent(Stencil *grid, const PersistenceOptions *options);
Launch stencil_plan_blocked(Stencil *grid, uint64_t depth);
bool stencil_run_persistent_warp(const void *data, const WarpPosition *at, Emitter *out);
bool stencil_run_blocked_warp(const void *data, const WarpPosition *at, Emitter *out);

/* Cuts the grid into tiles, and returns a launch with a CTA for each and a thread for each cell. */
Launch stencil_cut(Stencil *grid, uint64_t tile_width, uint64_t tile_rows);
void stencil_set_costs(Stencil *grid, const Launch *shape);

StencilCell stencil_tile_origin(const Stencil *grid, uint64_t tile);

/* Returns the warp's lanes, which are none beyond the grid's edge. */
uint32_t stencil_place_warp(const Stencil *grid, uint64_t tile, uint32_t warp, StencilCell *cell);

/* Updates the lanes' cells straight from and to global memory. */
void stencil_emit_update(Emitter *out, const Stencil *grid, StencilCell cell, uint32_t lanes);

static inline uint64_t stencil_index(const Stencil *grid, StencilCell cell)
{
    return (cell.slice * grid->rows + cell.y) * grid->width + cell.x;
}

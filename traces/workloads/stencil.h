/* What the stencils share: two grids that trade places after each sweep, with clamped edges. */
#pragma once

#include "traces/workloads/program.h"

typedef struct {
    uint64_t in, out;
    uint64_t width, height, depth; /* in floats */
    uint64_t band;                 /* rows or planes that one CTA sweeps */
    uint64_t ctas_across, ctas_down, step_ns;
} StencilArguments;

/* Adds the whole program. Fills in `in`, `out`, `ctas_across` and `ctas_down`. */
void stencil_add_program(Trace *trace, const char *name, Launch shape, WarpProgram sweep,
                         StencilArguments arguments, uint64_t passes);

/* The five loads within one plane, for the lanes from column `x` of row `y`. */
void stencil_emit_plane(Emitter *out, const StencilArguments *grid, uint64_t x, uint64_t y,
                        uint64_t z, uint32_t lanes);

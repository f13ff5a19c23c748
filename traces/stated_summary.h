/* A page summary that a regular kernel states directly, so that `--fidelity fast` need not read its
 * warps to find one.
 *
 * The fast engine runs a group of consecutive CTAs as one. A group is a list of steps. In a step
 * its warps load, wait, compute and store, `turns` times over. Every turn is taken to need all the
 * step's pages, so end a step where the kernel moves on to other pages:
 *
 *  - A streaming kernel is one step of one turn, with a StatedRows for each array.
 *  - A tiled product that reads 128 bytes of each of its rows in a turn has a step for each 4 KiB
 *    of a row, of 32 turns, and a last step that stores the tile.
 *
 * The engine's work is in proportion to the number of steps times the aligned spans of 256 KiB that
 * each touches. It hardly depends on bytes, accesses or turns.
 *
 * The statement must cover the same 4 KiB pages as the warps do, and `--check` verifies that it has
 * the same number of accesses. A kernel with barriers across the grid cannot be stated. */
#pragma once

#include "traces/ops.h"

/* A group may have any number of CTAs, and may start at any. It lies within the grid. */
typedef struct GroupPosition {
    uint64_t first_cta, ctas;
    uint64_t step; /* 0 at the group's first call, then counting up */
} GroupPosition;

/* Rows of memory that a step reads, writes or updates. Sizes and counts are for all its turns
 * together. They are what leaves L1: state once what several warps of one CTA share. */
typedef struct {
    OpKind kind;
    uint64_t address, row_bytes;
    uint64_t rows, stride_bytes; /* 0 rows means one */
    uint64_t accesses;           /* warp instructions, of all the CTAs below */
    /* The CTAs that do it, counted from the group's first. 0 CTAs means the whole group. */
    uint64_t first_cta, ctas;
    bool is_shared; /* each of them takes all the rows; otherwise an equal part, in order */
} StatedRows;

/* It comes to the program empty, with one turn and no compute. */
typedef struct StatedStep {
    uint64_t turns;
    uint64_t compute_ns; /* of the slowest warp, over all the turns; it follows each turn's loads */
    uint64_t barriers;   /* that each CTA passes, over all the turns */
    bool compute_overlaps_loads; /* as in a pipelined kernel, which waits after it computes */
    StatedRows *rows;            /* these three are private to state_rows */
    uint32_t row_count, row_capacity;
} StatedStep;

/* States one step of a group, and says whether another follows. It must depend on nothing but its
 * arguments. Generators attach one with generated_body_state_summary. */
typedef bool (*GroupProgram)(const void *arguments, const GroupPosition *at, StatedStep *out);

void stated_step_grow(StatedStep *step);

/* Loads are issued in the order in which they are stated. Rows of no bytes are ignored. */
ALWAYS_INLINE void state_rows(StatedStep *out, StatedRows rows)
{
    if (G_UNLIKELY(out->row_count == out->row_capacity))
        stated_step_grow(out);
    out->rows[out->row_count] = rows;
    out->row_count += rows.row_bytes != 0;
}

/* Empties the step for the next call of a program. It must have started as all zeroes. */
static inline void stated_step_restart(StatedStep *step)
{
    *step = (StatedStep){.turns = 1, .rows = step->rows, .row_capacity = step->row_capacity};
}

void stated_step_clear(StatedStep *step);

/* A function while it is being compiled. Its rows are numbers of virtual registers until the last
 * pass but one gives them places. */
#pragma once

#include "capture/emulator/machine/code.h"

#define NO_BLOCK UINT32_MAX

/* Its last action is the only one that ends a block. */
typedef struct {
    uint32_t first, end;
    uint32_t loop_end; /* for the head of a loop, the block after its last; otherwise 0 */
} Block;

typedef struct {
    GArray *actions;
    GArray *labels;      /* the index of each one's action; later, labels are blocks' numbers */
    GArray *blocks;      /* once they are in order */
    GByteArray *is_wide; /* for each register */
} Listing;

static inline Action *listing_action(const Listing *listing, size_t index)
{
    return &g_array_index(listing->actions, Action, index);
}

static inline Block *listing_block(const Listing *listing, size_t index)
{
    return &g_array_index(listing->blocks, Block, index);
}

static inline Action *block_ending(const Listing *listing, size_t index)
{
    return listing_action(listing, listing_block(listing, index)->end - 1);
}

static inline unsigned action_successors(const Action *action)
{
    return action->kind == ACTION_BRANCH
               ? 2
               : action->kind == ACTION_JUMP || action->kind == ACTION_REPEAT;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_ACTION(action, listing, first, end)                                               \
    for (Action *action = listing_action(listing, first); (action) < listing_action(listing, end); \
         (action)++)
// NOLINTEND(bugprone-macro-parentheses)

/* Visits those of the rows that are registers, not constants. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_REGISTER(row, rows, count)                                                        \
    for (Row *row = (rows); (row) < (rows) + (count); (row)++)                                     \
        if (*(row) >= 0)
// NOLINTEND(bugprone-macro-parentheses)

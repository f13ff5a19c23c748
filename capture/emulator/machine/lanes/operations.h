/* Arithmetic on rows: a register's values in all 32 lanes, of 32 or 64 bits each. The loops have no
 * masks or branches, so that the C compiler turns them into the host's vector instructions. */
#pragma once

#include "traces/ops.h"

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FOR_EACH_LANE(lane) for (unsigned lane = 0; (lane) < WARP_LANES; (lane)++)
// NOLINTEND(bugprone-macro-parentheses)

/* Before a loop over rows, which are either the same or apart. */
#ifdef __clang__
#define LANES_ARE_INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#else
#define LANES_ARE_INDEPENDENT _Pragma("GCC ivdep")
#endif

typedef void LaneFunction(void *result, const void *a, const void *b, const void *c);

typedef enum {
#define OPERATION(name, ...) LANES_##name,
#include "capture/emulator/machine/lanes/operations.inc"
    LANE_OPERATIONS
} LaneOperation;

/* What to add to a family's first member. */
enum { MEMBER_WIDE = 1, MEMBER_SIGNED = 2, MEMBER_REAL = 4 };

typedef struct {
    LaneFunction *run;
    bool is_wide; /* its result */
} LaneOperationInfo;

extern const LaneOperationInfo lane_operations[LANE_OPERATIONS];

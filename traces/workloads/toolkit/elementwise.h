/* A kernel that streams through arrays of one size together, at 16 bytes a thread. */
#pragma once

#include "traces/workloads/toolkit/program.h"

enum { MOST_ELEMENTWISE_ARRAYS = 4 };

typedef struct {
    uint64_t bytes;
    /* The arrays' addresses. Unused places are 0. */
    uint64_t reads[MOST_ELEMENTWISE_ARRAYS], writes[MOST_ELEMENTWISE_ARRAYS];
    uint64_t instructions; /* of arithmetic per thread, between its loads and its stores */
} Elementwise;

/* For the field `instructions`. */
#define INSTRUCTIONS_PARAMETER(type)                                                               \
    SETTING_COUNT(type, instructions, "instructions", "0", 0, 1000000,                             \
                  "Arithmetic instructions per thread, which handles 16 bytes")

TraceItem elementwise_kernel(Program *program, const char *name, Elementwise work);

/* The kernel of most micro-benchmarks: threads take an element each, in a grid-stride loop. */
#pragma once

#include "traces/workloads/toolkit/program.h"

enum { MOST_LOOP_READS = 2 };

typedef enum { ORDER_ASCENDING, ORDER_SHUFFLED, ORDER_RANDOM } ElementOrder;

typedef struct {
    /* The arrays' addresses. Unused places are 0. */
    uint64_t reads[MOST_LOOP_READS], write;
    bool reads_are_writes; /* to fill the inputs */
    uint64_t elements, element_bytes, stride_bytes;
    uint64_t ctas; /* SETTING_AUTO: a thread for every element, and so no loop */
    uint64_t threads;
    uint64_t lanes;    /* of each warp that take part; 0 is all */
    bool has_own_turn; /* or a turn's arithmetic is that of the plainest loop */
    uint64_t turn_ns;
    ElementOrder order;
    /* Out of order, neighbouring threads go in groups, each to one of `places`. */
    uint64_t group, places, seed;
} GridLoop;

#define CTAS_PARAMETER(type, default_text)                                                         \
    SETTING_QUANTITY(UNIT_COUNT, SETTING_MAY_BE_AUTO, type, ctas, "ctas", default_text, 1,         \
                     INT32_MAX, "CTAs of a grid-stride loop; auto is a thread for every element")
#define THREADS_PARAMETER(type)                                                                    \
    SETTING_COUNT(type, threads, "threads", "256", 1, 1024, "Threads of a CTA")
#define ELEMENT_PARAMETER(type)                                                                    \
    SETTING_QUANTITY(UNIT_BYTES, SETTING_POWER_OF_TWO, type, element_bytes, "element", "4", 4, 16, \
                     "Size of an element")

/* How many elements, `stride_bytes` apart, lie within `bytes`. Refuses none. */
bool grid_loop_count(uint64_t bytes, uint64_t element_bytes, uint64_t stride_bytes,
                     uint64_t *elements, GError **error);

TraceItem grid_loop_kernel(Program *program, const char *name, GridLoop loop);

/* What MGPUSim's benchmarks share. They are OpenCL programs for AMD's GCN3, so a work-group is a
 * CTA, and a wavefront of 64 work-items is two warps. The addresses follow sarchlab/mgpusim 3.0.3.
 */
#pragma once

#include "traces/workloads/toolkit/program.h"

enum { WAVEFRONT_ITEMS = 64 };

#define FOOTPRINT_PARAMETER(type, default_text)                                                    \
    SETTING_BYTES(type, bytes, "bytes", default_text, FLOAT_BYTES, 256 * GIB,                      \
                  "Size of all its arrays together")

/* The options of a benchmark that has no others. */
typedef struct {
    uint64_t bytes, passes;
} BenchmarkOptions;

typedef struct {
    Program program;
    GArray *kernels; /* TraceItem: queued, and not yet launched */
    double accesses; /* of those */
    bool has_too_many_groups;
} Benchmark;

typedef struct {
    const char *name;
    uint64_t items[2];
    uint32_t group[2];
    uint32_t local_bytes;
    double accesses, arithmetic; /* instructions of one warp; estimates will do */
} NdRange;

/* Every kernel's arguments begin with this, and benchmark_queue fills it in. */
typedef struct {
    uint64_t items, groups_across;
    uint32_t warps_per_group;
    uint32_t instruction_ns; /* with the turns of the other wavefronts on the compute unit */
} Geometry;

Benchmark benchmark_begin(Trace *trace);
void benchmark_clear(Benchmark *benchmark);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Benchmark, benchmark_clear)

/* Refuses a footprint that is too small for one tile. */
bool benchmark_require_bytes(uint64_t bytes, uint64_t least_bytes, GError **error);

/* Each array has pages of its own. The CPU writes an input before the first launch. */
uint64_t benchmark_array(Benchmark *benchmark, const char *name, uint64_t words);
uint64_t benchmark_input(Benchmark *benchmark, const char *name, uint64_t words);

void benchmark_queue(Benchmark *benchmark, NdRange range, WarpProgram program, Geometry *arguments,
                     size_t argument_bytes);

/* Makes that many launches, of the queued kernels in turn, and empties the queue. */
bool benchmark_launch(Benchmark *benchmark, uint64_t launches, GError **error);

static inline bool benchmark_repeat(Benchmark *benchmark, uint64_t passes, GError **error)
{
    return benchmark_launch(benchmark, passes * benchmark->kernels->len, error);
}

/* In one dimension: the warp's first work-item, and how many it has. */
static inline uint32_t warp_items(const Geometry *geometry, const WarpPosition *at, uint64_t *first)
{
    *first = (at->cta * geometry->warps_per_group + at->warp) * WARP_LANES;
    return clipped_size(*first, WARP_LANES, geometry->items);
}

/* A wavefront loads a scalar once, so only its first warp does. */
static inline void emit_scalar(Emitter *out, const WarpPosition *at, uint64_t pc, uint64_t array,
                               uint64_t index)
{
    emit_floats(out, OP_READ, pc, array, index, at->warp % 2 == 0);
}

/* Waits for the loads, and then computes. */
static inline void emit_arithmetic(Emitter *out, const Geometry *geometry, uint64_t instructions)
{
    emit_op(out, op_simple(OP_WAIT));
    emit_op(out, op_compute(instructions * geometry->instruction_ns));
}

/* `rows` pieces of `words` each, of which the first starts at `index`. */
void emit_rows(Emitter *out, OpKind kind, uint64_t pc, uint64_t array, uint64_t index,
               uint32_t words, uint32_t rows, uint64_t pitch_words);

#define NO_WORD UINT64_MAX

/* Each lane accesses the word that `index`, an expression in `lane`, gives; or with NO_WORD, none.
 */
#define EMIT_WORDS(out, kind, pc, array, lanes, index)                                             \
    do {                                                                                           \
        uint64_t words_[WARP_LANES];                                                               \
        for (uint64_t lane = 0; lane < (lanes); lane++)                                            \
            words_[lane] = (index);                                                                \
        emit_words(out, kind, pc, array, words_, lanes);                                           \
    } while (0)

/* Overwrites `words`. */
void emit_words(Emitter *out, OpKind kind, uint64_t pc, uint64_t array, uint64_t *words,
                uint32_t lanes);

/* What a warp does: the items of a kernel's body, decoded. */
#pragma once

#include "sim/units.h"

enum {
    WARP_LANES = 32,
    SECTOR_BYTES = 32,
    MOST_WARPS_PER_CTA = 1024,
    MOST_RUNS_PER_ACCESS = 4000,
    LARGEST_PLAIN_ACCESS_BYTES = 4095,
};

#define ADDRESS_LIMIT (UINT64_C(1) << 57)
#define PC_LIMIT (UINT64_C(1) << 48)
#define MOST_BYTES_PER_ACCESS GIB
#define MOST_PIECES_PER_ACCESS (UINT64_C(1) << 20)
#define LONGEST_DURATION_NS (UINT64_C(86400) * 1000000000)

typedef enum { OP_READ, OP_WRITE, OP_ATOMIC, OP_WAIT, OP_COMPUTE, OP_BAR, OP_GRIDBAR } OpKind;

/* `count` pieces of `bytes` each, `stride` bytes apart. */
typedef struct {
    uint64_t start;
    int64_t stride;
    uint32_t bytes;
    uint32_t count;
} TraceRun;

/* Sixteen bytes, since replay streams through millions of these a second. A plain access is one
 * short contiguous range, held in place; any other points to its runs. */
typedef struct {
    union {
        uint64_t address;
        const TraceRun *runs;
        uint64_t compute_ns;
    };
    union {
        struct {
            __extension__ uint64_t kind : 3;
            __extension__ uint64_t has_runs : 1;
            __extension__ uint64_t size : 12; /* bytes of a plain access, or the number of runs */
            __extension__ uint64_t pc : 48;
        };
        uint64_t shape; /* those four, to compare at once */
    };
} TraceOp;

static inline bool op_is_access(const TraceOp *op)
{
    return op->kind <= OP_ATOMIC;
}

static inline TraceOp op_simple(OpKind kind)
{
    return (TraceOp){.kind = kind & 7U};
}

static inline TraceOp op_compute(uint64_t compute_ns)
{
    return (TraceOp){.compute_ns = compute_ns, .kind = OP_COMPUTE};
}

static inline TraceOp op_plain(OpKind kind, uint64_t pc, uint64_t address, uint32_t bytes)
{
    return (TraceOp){
        .address = address, .kind = kind & 7U, .size = bytes & 0xfffU, .pc = pc & (PC_LIMIT - 1)};
}

/* The access made of `runs`, which it points to unless it is plain. */
static inline TraceOp op_access(OpKind kind, uint64_t pc, const TraceRun *runs, uint32_t run_count)
{
    if (run_count == 1 && runs->count == 1 && runs->bytes <= LARGEST_PLAIN_ACCESS_BYTES)
        return op_plain(kind, pc, runs->start, runs->bytes);
    TraceOp op = op_plain(kind, pc, 0, run_count);
    op.runs = runs;
    op.has_runs = true;
    return op;
}

/* An access's runs whatever its form; `storage` holds the one run of a plain access. */
static inline const TraceRun *op_runs(const TraceOp *op, TraceRun *storage, uint32_t *run_count)
{
    *run_count = op->has_runs ? op->size : 1U;
    if (op->has_runs)
        return op->runs;
    *storage = (TraceRun){.start = op->address, .bytes = op->size, .count = 1};
    return storage;
}

static inline uint64_t run_piece_start(const TraceRun *run, uint32_t piece)
{
    return run->start + (uint64_t)run->stride * piece;
}

/* Checks an access against the limits above. */
bool runs_check(const TraceRun *runs, uint32_t run_count, GError **error);

/* Coalesces the lanes of one instruction as the hardware does: rounds them out to sectors, sorts,
 * merges, and folds even spacing into strides. Reorders `addresses`. `runs` needs room for `lanes`;
 * returns how many it got. Atomics on one word take turns, so a sector appears once for each. */
uint32_t runs_from_lanes(OpKind kind, uint64_t *addresses, uint32_t lanes, uint32_t bytes_per_lane,
                         TraceRun *runs);

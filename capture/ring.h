/* How the device patches hand warp instructions to the host: a ring in pinned host memory, which a
 * host thread empties while the kernel runs. A warp that finds it full waits. */
#pragma once

#include <stdint.h>

enum { RING_READ, RING_WRITE, RING_ATOMIC, RING_BARRIER };
enum { RING_LANES = 32, RING_SLOTS = 1 << 16 };

typedef struct {
    uint64_t cta;
    uint32_t pc; /* its low half */
    uint32_t lanes;
    uint32_t bytes_per_lane;
    uint16_t launch; /* its slot in the ring, and once sent, its place in the batch */
    uint8_t warp, kind;
} WarpInstruction;

typedef struct {
    uint64_t ticket; /* the record's number plus one, written last */
    WarpInstruction instruction;
    uint64_t addresses[RING_LANES];
} RingRecord;

typedef struct {
    unsigned long long ctas, shared_accesses, shared_transactions;
} RingTotals;

/* In device memory, where atomics are quick. */
typedef struct {
    unsigned long long reserved; /* records so far */
    unsigned long long drained_seen;
    uint64_t capacity;
    RingRecord *records;
    const uint64_t *drained; /* in host memory */
    RingTotals totals[RING_SLOTS];
} Ring;

/* Also there, and what the patches get. A graph's nodes may all get the same one, so each finds its
 * slot from its own %gridid. A plain launch has slot 0. */
typedef struct {
    Ring *ring;
    uint64_t grid_id_mask;
} RingArgument;

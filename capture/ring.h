/* How the device patches hand warp instructions to the host: a ring in pinned host memory, which a
 * host thread empties while the kernel runs. A warp that finds it full waits. */
#pragma once

#include <stdint.h>

enum { RING_READ, RING_WRITE, RING_ATOMIC, RING_BARRIER };
enum { RING_LANES = 32, RING_MOST_LAUNCHES = 1 << 16 };

typedef struct {
    uint64_t cta;
    uint32_t pc; /* its low half */
    uint32_t lanes;
    uint32_t bytes_per_lane;
    uint16_t launch; /* the index of its RingLaunch */
    uint8_t warp, kind;
} WarpInstruction;

typedef struct {
    uint64_t ticket; /* the record's number plus one, written last */
    WarpInstruction instruction;
    uint64_t addresses[RING_LANES];
} RingRecord;

/* In device memory, where atomics are quick. */
typedef struct {
    unsigned long long reserved; /* records so far */
    unsigned long long drained_seen;
    uint64_t capacity;
    RingRecord *records;
    const uint64_t *drained; /* in host memory */
} Ring;

/* Also there, and what the patches get as their argument. A graph has many launches at once. */
typedef struct {
    Ring *ring;
    unsigned long long shared_accesses, shared_transactions; /* these only grow */
    uint64_t index;
} RingLaunch;

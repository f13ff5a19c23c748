/* Cutting a range of bytes into lines, and the sectors that it covers in each. */
#pragma once

#include "models/hardware/memory/cache.h"

/* Times of a request: a load is back at `done_ps`; a store frees its warp then, and is in memory
 * at `landed_ps`. */
typedef struct {
    uint64_t done_ps, landed_ps;
} LineTiming;

/* Added to the sectors of a store so small that L2 must fetch the rest. */
enum { PART_OF_A_SECTOR = 1 << LINE_STATE_BITS };

/* Steps through the lines of a range, with the sectors that it covers in each. */
typedef struct {
    uint64_t line;
    unsigned sectors;
    uint64_t sectors_left; /* a bit each, from the start of this line */
    unsigned small_store;  /* PART_OF_A_SECTOR, or 0 */
} LineCursor;

/* A range of up to this length has its sectors in one cursor. */
enum { LONGEST_CURSOR_BYTES = 15 * LINE_BYTES };

ALWAYS_INLINE LineCursor line_cursor(uint64_t line, uint64_t sectors_left, unsigned small_store)
{
    return (LineCursor){line, (sectors_left & ALL_SECTORS) | small_store, sectors_left,
                        small_store};
}

ALWAYS_INLINE unsigned small_store_of(OpKind kind, uint64_t bytes)
{
    return kind == OP_WRITE && bytes < SECTOR_BYTES ? PART_OF_A_SECTOR : 0;
}

ALWAYS_INLINE LineCursor first_line(uint64_t address, uint64_t bytes, unsigned small_store)
{
    uint64_t offset = address % LINE_BYTES;
    return line_cursor(address / LINE_BYTES,
                       (UINT64_C(2) << (offset + bytes - 1) / SECTOR_BYTES) -
                           (UINT64_C(1) << offset / SECTOR_BYTES),
                       small_store);
}

ALWAYS_INLINE LineCursor next_line(LineCursor at)
{
    return line_cursor(at.line + 1, at.sectors_left >> SECTORS_PER_LINE, at.small_store);
}

/* Where the part of a longer range that starts at `address` ends. */
ALWAYS_INLINE uint64_t cursor_end(uint64_t address, uint64_t end)
{
    return MIN(end, address / LINE_BYTES * LINE_BYTES + LONGEST_CURSOR_BYTES);
}

#define FOR_EACH_LINE(at, kind, address, bytes)                                                    \
    for (uint64_t from_ = (address), end_ = from_ + (bytes); from_ < end_;                         \
         from_ = cursor_end(from_, end_))                                                          \
        for (LineCursor at =                                                                       \
                 first_line(from_, cursor_end(from_, end_) - from_, small_store_of(kind, bytes));  \
             (at).sectors_left; (at) = next_line(at))

ALWAYS_INLINE LineTiming later_of(LineTiming a, LineTiming b)
{
    return (LineTiming){MAX(a.done_ps, b.done_ps), MAX(a.landed_ps, b.landed_ps)};
}

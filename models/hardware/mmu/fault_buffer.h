/* The ring in which a GPU reports faults to the driver. Positions count entries from the start of
 * the run. Most entries repeat the one before, so they are kept as bursts. */
#pragma once

#include "models/base/launch_tag.h"
#include "models/hardware/mmu/page_table.h"

typedef struct FaultEntry {
    uint64_t address;
    uint64_t arrival_ps;
    LaunchTag launch;
    uint16_t utlb;
    uint8_t needed; /* a Permission */
} FaultEntry;

/* Equal entries that arrive a gap apart. They reach up to the next burst's position. */
typedef struct {
    FaultEntry first;
    uint64_t position;
} FaultBurst;

typedef struct {
    uint64_t raised, overflowed; /* entries */
} FaultBufferStats;

typedef struct {
    FaultBufferStats stats;
    uint64_t get, put;
    uint64_t capacity, gap_ps;
    uint64_t last_arrival_ps;
    FaultBurst *bursts;
    uint64_t burst_mask;
    uint64_t first_burst, end_burst; /* those that hold the entries from `get` to `put` */
} FaultBuffer;

FaultBuffer fault_buffer_new(uint64_t capacity, uint64_t gap_ps);
void fault_buffer_clear(FaultBuffer *buffer);

static inline bool fault_buffer_is_empty(const FaultBuffer *buffer)
{
    return buffer->get == buffer->put;
}

static inline uint64_t fault_buffer_room(const FaultBuffer *buffer)
{
    return buffer->capacity - (buffer->put - buffer->get);
}

static inline FaultBurst *fault_buffer_burst(const FaultBuffer *buffer, uint64_t number)
{
    return &buffer->bursts[number & buffer->burst_mask];
}

/* Adds `count` of the entry, at least one, for which there must be room. The first arrives a gap
 * after `entry.arrival_ps`, or after the last before it. */
static inline void fault_buffer_write(FaultBuffer *buffer, FaultEntry entry, uint64_t count)
{
    uint64_t start_ps = MAX(buffer->last_arrival_ps, entry.arrival_ps);
    entry.arrival_ps = start_ps + buffer->gap_ps;
    *fault_buffer_burst(buffer, buffer->end_burst++) = (FaultBurst){entry, buffer->put};
    buffer->put += count;
    buffer->last_arrival_ps = start_ps + count * buffer->gap_ps;
}

/* Counts entries that found no room. Their faults come again after the next fault replay. */
static inline void fault_buffer_overflow(FaultBuffer *buffer, uint64_t count)
{
    buffer->stats.raised += count;
    buffer->stats.overflowed += count;
}

/* Writes as many of the entries as there is room for. */
ALWAYS_INLINE void fault_buffer_raise(FaultBuffer *buffer, FaultEntry entry, uint64_t count)
{
    uint64_t fitting = MIN(count, fault_buffer_room(buffer));
    buffer->stats.raised += count;
    buffer->stats.overflowed += count - fitting;
    if (fitting)
        fault_buffer_write(buffer, entry, fitting);
}

/* Raises many entries of one time. It is a loop's own copy of what that changes in the buffer, and
 * can stay in registers. */
typedef struct {
    FaultBurst *bursts;
    uint64_t burst_mask, end_burst, put, full, gap_ps;
    uint64_t origin_ps; /* the entry at position P arrives P gaps after this */
    uint64_t overflowed;
} FaultWriter;

ALWAYS_INLINE FaultWriter fault_writer_begin(const FaultBuffer *buffer, uint64_t time_ps)
{
    uint64_t first_ps = MAX(buffer->last_arrival_ps, time_ps) + buffer->gap_ps;
    return (FaultWriter){buffer->bursts,
                         buffer->burst_mask,
                         buffer->end_burst,
                         buffer->put,
                         buffer->get + buffer->capacity,
                         buffer->gap_ps,
                         first_ps - buffer->put * buffer->gap_ps,
                         0};
}

ALWAYS_INLINE void fault_writer_raise(FaultWriter *writer, FaultEntry entry, uint64_t count)
{
    if (G_UNLIKELY(writer->put + count > writer->full)) {
        writer->overflowed += writer->put + count - writer->full;
        count = writer->full - writer->put;
        if (!count)
            return;
    }
    entry.arrival_ps = writer->origin_ps + writer->put * writer->gap_ps;
    writer->bursts[writer->end_burst++ & writer->burst_mask] = (FaultBurst){entry, writer->put};
    writer->put += count;
}

ALWAYS_INLINE void fault_writer_end(const FaultWriter *writer, FaultBuffer *buffer)
{
    buffer->stats.raised += writer->put - buffer->put;
    fault_buffer_overflow(buffer, writer->overflowed);
    if (writer->put != buffer->put)
        buffer->last_arrival_ps = writer->origin_ps + (writer->put - 1) * writer->gap_ps;
    buffer->put = writer->put;
    buffer->end_burst = writer->end_burst;
}

/* The entry at `get`; there must be one. */
static inline FaultEntry fault_buffer_peek(const FaultBuffer *buffer)
{
    const FaultBurst *burst = fault_buffer_burst(buffer, buffer->first_burst);
    FaultEntry entry = burst->first;
    entry.arrival_ps += (buffer->get - burst->position) * buffer->gap_ps;
    return entry;
}

/* The position after the entries that repeat the one at `get`. */
uint64_t fault_buffer_end_of_repeats(const FaultBuffer *buffer);

/* Moves `get` on to the position. */
void fault_buffer_skip_to(FaultBuffer *buffer, uint64_t position);

/* The position after the last entry that has arrived by then. */
uint64_t fault_buffer_put_at(const FaultBuffer *buffer, uint64_t time_ps);

/* Takes back the entries that have not arrived by then, and says whether there were any. */
bool fault_buffer_withdraw(FaultBuffer *buffer, uint64_t time_ps);

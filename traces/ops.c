#include "traces/ops.h"

static bool run_is_addressable(const TraceRun *run)
{
    int64_t reach = 0;
    if (run->start >= ADDRESS_LIMIT ||
        __builtin_mul_overflow(run->stride, (int64_t)run->count - 1, &reach))
        return false;
    uint64_t last_start = run->start + (uint64_t)reach;
    return MAX(run->start, last_start) <= ADDRESS_LIMIT - run->bytes;
}

bool runs_check(const TraceRun *runs, uint32_t run_count, GError **error)
{
    uint64_t pieces = 0, bytes = 0;
    for (const TraceRun *run = runs; run < runs + run_count; run++) {
        if (!run->bytes || !run->count)
            return fail_input(error, "a run must have at least one piece of at least one byte");
        pieces += run->count;
        if (pieces > MOST_PIECES_PER_ACCESS)
            return fail_input(error, "an access has more pieces than the limit of %" PRIu64,
                              MOST_PIECES_PER_ACCESS);
        bytes += (uint64_t)run->bytes * run->count;
        if (bytes > MOST_BYTES_PER_ACCESS)
            return fail_input(error, "an access is larger than the limit of 1 GiB");
        if (!run_is_addressable(run))
            return fail_input(error, "an address is negative or beyond the limit of 2^57");
    }
    return true;
}

/* Insertion sort: there are at most 32 lanes, and they usually ascend already. */
static void sort_lanes(uint64_t *addresses, uint32_t lanes)
{
    for (uint32_t i = 1; i < lanes; i++) {
        uint64_t address = addresses[i];
        uint32_t j = i;
        for (; j && addresses[j - 1] > address; j--)
            addresses[j] = addresses[j - 1];
        addresses[j] = address;
    }
}

static uint32_t fold_strides(TraceRun *runs, uint32_t run_count)
{
    uint32_t folded = 0;
    for (uint32_t first = 0; first < run_count;) {
        TraceRun run = runs[first];
        uint64_t stride = first + 1 < run_count ? runs[first + 1].start - run.start : 0;
        uint32_t count = 1;
        while (first + count < run_count && runs[first + count].bytes == run.bytes &&
               runs[first + count].start == run.start + count * stride)
            count++;
        /* Any two pieces are evenly spaced; only three show a pattern. */
        if (count >= 3) {
            run.count = count;
            run.stride = (int64_t)stride;
        }
        runs[folded++] = run;
        first += run.count;
    }
    return folded;
}

static bool has_repeats(const uint64_t *sorted, uint32_t lanes)
{
    for (uint32_t lane = 1; lane < lanes; lane++)
        if (sorted[lane] == sorted[lane - 1])
            return true;
    return false;
}

/* A run of stride 0 for each sector, as long as the most lanes that name one word of it. */
static uint32_t runs_of_turns(const uint64_t *sorted, uint32_t lanes, TraceRun *runs)
{
    uint32_t run_count = 0;
    for (uint32_t lane = 0, alike = 0; lane < lanes; lane++) {
        uint64_t sector = sorted[lane] / SECTOR_BYTES * SECTOR_BYTES;
        alike = lane && sorted[lane] == sorted[lane - 1] ? alike + 1 : 1;
        if (!run_count || runs[run_count - 1].start != sector)
            runs[run_count++] = (TraceRun){.start = sector, .bytes = SECTOR_BYTES};
        runs[run_count - 1].count = MAX(runs[run_count - 1].count, alike);
    }
    return run_count;
}

uint32_t runs_from_lanes(OpKind kind, uint64_t *addresses, uint32_t lanes, uint32_t bytes_per_lane,
                         TraceRun *runs)
{
    const uint64_t sector_mask = ~(uint64_t)(SECTOR_BYTES - 1);
    sort_lanes(addresses, lanes);
    if (kind == OP_ATOMIC && bytes_per_lane <= SECTOR_BYTES && has_repeats(addresses, lanes))
        return runs_of_turns(addresses, lanes, runs);
    uint32_t run_count = 0;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        uint64_t start = addresses[lane] & sector_mask;
        uint64_t end = (addresses[lane] + bytes_per_lane + SECTOR_BYTES - 1) & sector_mask;
        if (!run_count || start > runs[run_count - 1].start + runs[run_count - 1].bytes)
            runs[run_count++] = (TraceRun){.start = start, .count = 1};
        runs[run_count - 1].bytes = (uint32_t)(end - runs[run_count - 1].start);
    }
    return fold_strides(runs, run_count);
}

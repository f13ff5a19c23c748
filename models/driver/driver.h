/* The unified-memory driver's mechanisms. Every decision is a policy's. */
#pragma once

#include "models/driver/driver_config.h"
#include "models/driver/migration/worker.h"
#include "models/policy_runtime/oracle/future.h"
#include "models/policy_runtime/oracle/program_index.h"
#include "models/policy_runtime/runtime.h"
#include "sim/io/timeline.h"

typedef struct {
    uint64_t bytes, commands, time_ps;
} CopyStats;

typedef struct {
    uint64_t faults, batches, evictions, peak_frames;
} GpuDriverStats;

typedef struct {
    uint64_t faults_fetched, faults_duplicate, faults_flushed, faults_throttled, blocks_in_batches;
    uint64_t cpu_faults, replays, notifications, batch_time_ps;
    CopyStats copies[COPY_DIRECTIONS];
    uint64_t evicted_bytes, dropped_bytes;
    uint64_t prefetched_bytes, prefetched_used_bytes, explicit_bytes;
    int64_t compulsory_pages; /* besides those that the blocks show; see compulsory.h */
    uint64_t work_ps[WORK_CAUSES];
    GpuDriverStats gpus[MOST_PROCESSORS];
} DriverStats;

typedef struct {
    UmsimBlock *block;       /* that it is attached to, even when empty */
    UmsimFrame older, newer; /* among the empty ones */
    uint16_t first_page;
    bool filled;
} Frame;

typedef struct {
    GArray *frames;
    uint64_t capacity, filled;
    uint64_t device_bytes; /* fixed allocations take from the capacity */
    UmsimFrame oldest_empty, newest_empty;
    uint64_t room_wanted;         /* frames, by an action that waits */
    uint64_t bytes_in, bytes_out; /* for --check */
} GpuMemory;

/* The pages being given frames, which must not be evicted to make the room. */
typedef struct {
    const UmsimBlock *block;
    UmsimPages pages;
} FrameClaim;

/* For analysis: each program item as it takes effect, and each batch as it is fetched. */
typedef struct {
    void *user;
    void (*on_item)(void *user, const TraceItem *item);
    void (*on_batch)(void *user, UmsimProcessor gpu, const FaultEntry *faults, uint32_t count);
} DriverListener;

typedef struct FaultThread FaultThread;
typedef struct PageHistory PageHistory;

struct Driver {
    Machine *machine;
    EventQueue *queue;
    DriverConfig config;
    DriverStats stats;
    PageHistory *history;
    UmsimMachine facts;
    UmsimProcessors everyone;
    /* For each processor, all processors from the nearest to the farthest. */
    uint8_t by_distance[MOST_PROCESSORS][MOST_PROCESSORS];
    PolicyHost policies;
    Timeline *timeline;
    DriverListener listener;
    bool checking;

    const Trace *trace;
    bool spreads;
    ProgramFacts *program_facts; /* null until a policy asks */
    Future *future;              /* null unless a policy needs it */
    Future *rehearsed;           /* as in DriverOptions */

    GTree *live_allocations;
    GPtrArray *allocations; /* all so far */
    Allocation unallocated;
    AddressMap blocks_by_number;
    GPtrArray *blocks;
    GPtrArray *blocks_by_address; /* brought up to date when a policy asks */

    GpuMemory memories[MOST_PROCESSORS];
    FrameClaim claim;
    uint64_t claims_ended, releases; /* either can make a frame evictable */

    GQueue workers, sleepers;
    unsigned holding_workers;
    Worker *deciding_worker; /* pays for what a policy charges */
    FaultThread *fault_threads[MOST_PROCESSORS];
    uint64_t prefetcher_free_ps[MOST_PROCESSORS];
    Worker *background;
    GQueue actions;
    bool background_is_busy;
    bool holds_launch; /* a policy has asked for that, during on_launch */
    uint64_t last_progress, turns_without_progress;
};

typedef struct {
    Config *config;
    const PolicyCatalog *catalog;
    Timeline *timeline;
    uint64_t seed;
    bool checking;
    const Trace *trace;
    bool spreads;
    /* Makes the replay a rehearsal, which records into this: all memory is ideal, and the only
     * policy is the scheduler. */
    Future *rehearsed;
} DriverOptions;

Driver *driver_new(Machine *machine, const DriverOptions *options, GError **error);
void driver_free(Driver *driver);
void driver_reset_stats(Driver *driver);

/* Brings the counts of used prefetches up to date. */
void driver_settle_stats(Driver *driver);

/* Counts a turn of something that could spin for ever, and fails the run if it seems to. */
void driver_note_turn(Driver *driver);

/* Fails the run, naming the pages being waited for. */
void driver_fail_stuck(Driver *driver, const char *symptom);

static inline void driver_announce_item(const Driver *driver, const TraceItem *item)
{
    if (driver->listener.on_item)
        driver->listener.on_item(driver->listener.user, item);
}

static inline uint64_t bytes_of(const Driver *driver, UmsimPages pages)
{
    return umsim_pages_count(pages) * driver->facts.page_bytes;
}

static inline bool can_reach(const Driver *driver, UmsimProcessor processor, UmsimProcessor home)
{
    return driver->machine->topology->can_reach[home] & UMSIM_ONLY(processor);
}

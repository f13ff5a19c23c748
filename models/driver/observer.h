/* What the driver reports to observers. They keep books and check invariants, and change nothing.
 */
#pragma once

#include "models/hardware/fabric/copy_engine.h"
#include "models/hardware/mmu/fault_buffer.h"

typedef struct {
    UmsimProcessor gpu;
    const FaultEntry *entries;
    uint32_t entry_count, duplicate_count, block_count;
} BatchReport;

/* Any hook may be null. */
typedef struct {
    void *user;

    void (*on_batch_fetched)(void *user, const BatchReport *batch);
    void (*on_batch_ended)(void *user, const BatchReport *batch, uint64_t start_ps,
                           uint64_t end_ps);
    void (*on_faults_served)(void *user, const UmsimBlock *block, UmsimProcessor requester,
                             UmsimPages pages, uint64_t time_ps);
    void (*on_eviction)(void *user, const UmsimBlock *block, UmsimPages pages, uint64_t time_ps);

    /* The pages' content goes to another processor. From UMSIM_NOWHERE, it is new. */
    void (*on_content_copied)(void *user, const UmsimBlock *block, UmsimProcessor from,
                              UmsimProcessor to, UmsimPages pages);
    /* Content that nobody asked for has come to the processor. */
    void (*on_prefetched)(void *user, const UmsimBlock *block, UmsimProcessor processor,
                          UmsimPages pages);
    /* The processor is about to lose its copies of the pages. */
    void (*on_drop)(void *user, const UmsimBlock *block, UmsimProcessor processor,
                    UmsimPages pages);

    /* The driver is about to clear the pages' accessed and dirty bits: because they have a new
     * copy, or because they are freed. */
    void (*on_arrival)(void *user, const UmsimBlock *block, UmsimPages pages);
    void (*on_discard)(void *user, const UmsimBlock *block, UmsimPages pages);

    void (*on_copy_done)(void *user, const UmsimBlock *block, const CopyJob *job, bool evicts,
                         uint64_t end_ps);
    /* An operation on the block is complete, and its mappings are in the page tables. */
    void (*on_commit)(void *user, const UmsimBlock *block);
} DriverObserver;

enum { MOST_DRIVER_OBSERVERS = 8 };

typedef struct {
    unsigned count;
    DriverObserver all[MOST_DRIVER_OBSERVERS];
} DriverObservers;

static inline void driver_observers_add(DriverObservers *observers, DriverObserver observer)
{
    g_assert(observers->count < MOST_DRIVER_OBSERVERS);
    observers->all[observers->count++] = observer;
}

#define REPORT(observers, hook, ...)                                                               \
    do {                                                                                           \
        for (unsigned index_ = 0; index_ < (observers)->count; index_++)                           \
            if ((observers)->all[index_].hook)                                                     \
                (observers)->all[index_].hook((observers)->all[index_].user, __VA_ARGS__);         \
    } while (0)

/* The driver's threads: for GPU faults and counters, CPU faults, explicit prefetches and policies'
 * actions; and the servicing of a block, which they share. */
#pragma once

#include "models/driver/driver.h"

/* What one processor wants of one block. */
typedef struct {
    UmsimBlock *block;
    UmsimPages pages, writes, atomics;
} Demand;

typedef struct {
    UmsimPages throttled;
    uint64_t retry_ps;
    bool blocked; /* some pages must wait until another worker lets go of what it holds */
} ServiceOutcome;

/* Asks the policies, and does as they say. The worker ends up holding the faulted pages. */
ServiceOutcome service_demand(Worker *worker, const Demand *demand, UmsimCause cause);

/* Moves exactly these pages, as cudaMemPrefetchAsync does. False if it must be tried again after a
 * release. */
bool service_move(Worker *worker, UmsimBlock *block, UmsimPages pages, UmsimProcessor to,
                  UmsimCause cause, bool duplicates);

void gpu_faults_init(Driver *driver);
void gpu_faults_clear(Driver *driver);

/* For DriverHooks. */
void gpu_faults_interrupt(void *data, UmsimProcessor gpu, uint64_t time_ps);
void cpu_fault_begin(void *data, CpuThread *thread, uint64_t address, bool writes,
                     uint64_t time_ps);

typedef void (*PrefetchDone)(void *owner, uint64_t time_ps);
void prefetch_start(Driver *driver, AddressRange range, UmsimProcessor to, uint64_t time_ps,
                    PrefetchDone done, void *owner);

void action_queue(Driver *driver, UmsimAction action, UmsimBlock *block, UmsimPages pages,
                  UmsimProcessor processor, bool is_prefetch);
void action_queue_room(Driver *driver, UmsimProcessor gpu, uint64_t frames);

/* Schedules the event for when the actions queued so far are complete. */
void actions_await(Driver *driver, Event *waiter);

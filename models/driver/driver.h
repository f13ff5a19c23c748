/* The unified-memory driver. It has three layers, and each uses only those below it:
 *
 *     threads/    who works, and when: interrupts, CPU faults, the program's calls, actions
 *     migration/  what is done to a VA block, and what that costs
 *     state/      what is where, with no time, events or policies
 *
 * Every decision is a policy's, through decisions.h. This file only holds the parts together, and
 * plugs them into the machine. */
#pragma once

#include "models/driver/threads/gpu_faults.h"
#include "models/driver/threads/prefetch_calls.h"
#include "models/driver/threads/single_faults.h"

typedef struct {
    DriverConfig config;
    DriverStats stats;
    LaunchLedger launches;
    Decisions decisions;
    DriverObservers observers;

    VaSpace space;
    FramePool pools[MOST_PROCESSORS];

    Workers workers;
    Transfers transfers;
    Pager pager;

    Watchdog watchdog;
    ThreadEnvironment threads;
    FaultThread *fault_threads[MOST_PROCESSORS];
    SingleFaults *single_faults; /* in their place, with faults.service=singly; or null */
    PrefetchThreads prefetch_threads;
} Driver;

Driver *driver_new(Machine *machine, const DriverConfig *config);
void driver_free(Driver *driver);

/* Nothing may be simulated before this. */
void driver_connect_policies(Driver *driver, Decisions decisions);

void driver_reset_stats(Driver *driver);

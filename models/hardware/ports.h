/* The only ways out of the hardware. It knows nothing of the driver, the policies or the observers
 * that are plugged in here. */
#pragma once

#include "models/base/locality.h"

#include <umsim/policy.h>

typedef struct CpuThread CpuThread;

/* One allocation's addresses, and where the accesses to it are counted. */
typedef struct {
    uint64_t address, bytes;
    AccessCounts *counts;
} CountedRange;

typedef struct {
    void *driver;
    /* Adds the page table's leaf for the address. Leaves are made on first use, so that memory
     * which is mapped in advance costs nothing until it is touched. */
    void (*add_leaf)(void *driver, UmsimProcessor processor, uint64_t address);
    CountedRange (*allocation_at)(void *driver, const UmsimBlock *block, uint64_t address);
    /* The GPU that gives a striped page its room. */
    UmsimProcessor (*stripe_owner)(const UmsimBlock *block, unsigned page);
    /* The GPU has faults or notifications from its access counters, from this time on. */
    void (*interrupt)(void *driver, UmsimProcessor gpu, uint64_t time_ps);
    /* The driver answers with cpu_thread_resume. */
    void (*cpu_fault)(void *driver, CpuThread *thread, uint64_t address, bool writes,
                      uint64_t time_ps);
} DriverPort;

/* Lets policies steer hardware. Each hook but `fence` is null unless some policy has it. */
typedef struct {
    void *policies;
    void (*choose_cache)(void *policies, UmsimRequest *request);
    void (*send)(void *policies, UmsimRequest *request);
    void (*translate)(void *policies, UmsimTranslation *translation);
    void (*fence)(void *policies, UmsimFence *fence);
} SteeringPort;

/* Sees every access that completes. Having any slows the replay. */
typedef struct {
    void *user;
    void (*on_access)(void *user, const UmsimAccess *access);
} AccessObserver;

/* Sees what policies send by themselves, and the fences that wait for it. Null unless checking. */
typedef struct {
    void *user;
    void (*on_store_sent)(void *user, UmsimProcessor from, UmsimProcessor to, uint64_t address);
    void (*on_data_sent)(void *user, UmsimProcessor from, UmsimProcessor to); /* of no address */
    void (*on_fence)(void *user, UmsimProcessor gpu);
} SendObserver;

enum { MOST_ACCESS_OBSERVERS = 8 };

typedef struct {
    DriverPort driver;
    SteeringPort steering;
    SendObserver sends;
    unsigned observer_count;
    AccessObserver observers[MOST_ACCESS_OBSERVERS];
} Ports;

/* Observers are called in the order in which they were added. */
void ports_add_observer(Ports *ports, AccessObserver observer);

/* Observers see a striped page as if all of it were on the GPU that gives it room. */
void ports_report_access(const Ports *ports, UmsimAccess *access);

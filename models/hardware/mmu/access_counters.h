/* A GPU's access counters. Each counts the remote requests to one region of a VA block, and
 * notifies the driver when it reaches the threshold. The counts lie in the page table's leaves. */
#pragma once

#include "models/base/launch_tag.h"
#include "models/hardware/mmu/page_table.h"

typedef struct {
    uint64_t address;
    LaunchTag launch; /* of the request that reached the threshold */
} Notification;

typedef struct {
    const CounterConfig *config;
    const DriverPort *driver;
    UmsimProcessor gpu;
    GQueue notifications; /* each the address of the request that reached the threshold */
} AccessCounterUnit;

void access_counter_unit_clear(AccessCounterUnit *unit);

void access_counter_count(AccessCounterUnit *unit, PageLeaf *leaf, uint64_t address,
                          uint32_t requests, uint64_t time_ps, LaunchTag launch);

static inline bool access_counter_has_notified(const AccessCounterUnit *unit)
{
    return unit->notifications.length;
}

/* Removes the oldest notification, of which there must be one, and returns its address. */
Notification access_counter_take_notification(AccessCounterUnit *unit);

/* Lets the region around the address count again. Returns a bit for each 64 KiB of the block that
 * its counter saw touched. */
uint32_t access_counter_restart(const AccessCounterUnit *unit, PageLeaf *leaf, uint64_t address);

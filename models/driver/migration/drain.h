/* MGPUSim's protocol for taking a page from a GPU (driver.drain). The whole machine does one round
 * at a time. Each of its five steps is a round trip from the host:
 *
 * 1. All GPUs stop their remote accesses.
 * 2. The GPUs that lose pages pause their SMs, and flush their caches.
 * 3. The pages are pulled.
 * 4. Those GPUs restart.
 * 5. Remote accesses resume. */
#pragma once

#include "models/driver/driver_config.h"
#include "models/hardware/machine.h"

/* Copies that wait for a round. */
typedef struct {
    GList link;
    Event *start; /* is scheduled for when they may begin */
    UmsimProcessor from, to;
} DrainTicket;

typedef struct {
    Event next_round;
    Machine *machine;
    const DriverConfig *config;
    GQueue waiting;
    bool is_busy;
    unsigned copying;        /* the tickets of this round that are not done */
    UmsimProcessors sources; /* of this round */
} Drain;

Drain drain_new(Machine *machine, const DriverConfig *config);

void drain_join(Drain *drain, DrainTicket *ticket, uint64_t time_ps);

/* The copies of one ticket have arrived. */
void drain_leave(Drain *drain, uint64_t time_ps);

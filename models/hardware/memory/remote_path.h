/* The time that an access takes from an SM, through L1 and over the fabric, to another processor's
 * memory. Access counters and policies see the lines that L1 lacks. */
#pragma once

#include "models/hardware/memory/remote_access.h"

LineTiming access_remote(const RemoteAccess *access, UmsimProcessor home);
LineTiming access_remote_line(const RemoteAccess *access, UmsimProcessor home, uint64_t line,
                              unsigned sectors);

/* Whether an access counter or a policy must see the GPUs' remote requests. */
static inline bool remote_requests_are_watched(const MachineSpec *spec, const Ports *ports)
{
    return ports->steering.choose_cache || ports->steering.send || spec->config.counters.enabled;
}

/* As access_remote but quicker, for up to LONGEST_CURSOR_BYTES that nobody watches. */
LineTiming load_remote(Gpu *gpu, L1Cache *l1, UmsimProcessor home, uint64_t address, uint64_t bytes,
                       uint64_t ready_ps);
LineTiming store_remote(Gpu *gpu, L1Cache *l1, UmsimProcessor home, uint64_t address,
                        uint64_t bytes, uint64_t ready_ps);

/* One GPU without its SMs, which belong to the engine. It reaches other processors only through its
 * port on the fabric. */
#pragma once

#include "models/hardware/fabric/copy_engine.h"
#include "models/hardware/memory/remote_cache.h"
#include "models/hardware/mmu/access_counters.h"
#include "models/hardware/mmu/fault_buffer.h"
#include "models/hardware/mmu/gmmu.h"

typedef enum {
    STALL_TRANSLATION,
    STALL_LOCAL_MEMORY,
    STALL_LINK,
    STALL_FAULT,
    STALL_THROTTLE,
    STALL_BARRIER,
    STALL_CAUSES,
} StallCause;

/* What the engine reports of one GPU's SMs together. */
typedef struct {
    AccessCounts accesses;
    uint64_t ctas;
    uint64_t instructions; /* of warps: each launch's, shared out by its CTAs */
    bool lacks_instructions;
    CacheStats l1;
    double stall_ps[STALL_CAUSES]; /* summed over warps, which can pass 2^64 */
} SmStats;

typedef struct {
    UmsimProcessor id;
    const MachineSpec *spec;
    const Ports *ports;
    SmStats sm_stats;
    Gmmu mmu;
    GpuMemory memory;
    FabricPort fabric;
    FaultBuffer fault_buffer;
    AccessCounterUnit access_counters;
    CopyEngine copy_engines[COPY_DIRECTIONS];
    PageTable page_table;
} Gpu;

/* What all the GPUs of a machine are plugged into. */
typedef struct {
    const MachineSpec *spec;
    EventQueue *queue;
    const Ports *ports;
    Fabric *fabric;
    HostMmu *host_mmu;
} GpuSlot;

void gpu_init(Gpu *gpu, UmsimProcessor id, const GpuSlot *slot);
void gpu_clear(Gpu *gpu);
void gpu_reset_stats(Gpu *gpu);

/* Returns when the stores that policies have held back or sent are all home. */
uint64_t gpu_pass_fence(const Gpu *gpu, uint64_t time_ps);

/* Interrupts the driver if the fault buffer holds anything. */
static inline void gpu_signal_faults(const Gpu *gpu)
{
    const DriverPort *port = &gpu->ports->driver;
    if (!fault_buffer_is_empty(&gpu->fault_buffer))
        port->interrupt(port->driver, gpu->id, fault_buffer_peek(&gpu->fault_buffer).arrival_ps);
}

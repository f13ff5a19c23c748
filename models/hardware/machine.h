/* The hardware of one replay: GPUs and a host, joined by a fabric. This only holds the parts
 * together. Each owns its state, and their functions take the part that they need. */
#pragma once

#include "models/hardware/allocation_counts.h"
#include "models/hardware/engine.h"
#include "models/hardware/gpu.h"
#include "models/hardware/host/host_cpu.h"

typedef struct {
    MachineSpec spec;
    EventQueue *queue;
    Ports ports;
    Engine *engine; /* null while the policies start, since they decide which it can be */
    struct {
        unsigned closed_sms, spare_ctas;
    } admission_limits[MOST_PROCESSORS];
    Gpu *gpus; /* by processor, so [UMSIM_CPU] is unused */
    HostCpu cpu;
    HostMemory host_memory;
    HostMmu host_mmu;
    Fabric fabric;
    RemoteCaches remote_caches;
    AllocationCounts allocation_counts;
} Machine;

/* The topology's links keep the machine's traffic, so it serves one machine, and must outlive it.
 */
Machine *machine_new(EventQueue *queue, const MachineSpec *given, Topology *topology);
void machine_free(Machine *machine);
void machine_reset_stats(Machine *machine);

/* The machine frees the engine. */
void machine_install_engine(Machine *machine, Engine *engine);

/* The engine's limit_admission, which may be asked for before there is one. */
void machine_limit_admission(Machine *machine, UmsimProcessor gpu, unsigned closed_sms,
                             unsigned spare_ctas);

/* Call it once, when the policies have made their caches and TLBs. */
void machine_connect_steering(Machine *machine, SteeringPort steering);

PageTable *machine_page_table(Machine *machine, UmsimProcessor processor);

/* Queues the job on the copy engine that it needs. The job must live until it is done. */
void machine_submit_copy(Machine *machine, CopyJob *job);

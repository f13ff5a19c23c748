#include "models/hardware/gpu.h"

#include "models/hardware/mmu/page_accesses.h"

void gpu_init(Gpu *gpu, UmsimProcessor id, const GpuSlot *slot)
{
    const MachineSpec *spec = slot->spec;
    const MachineConfig *config = &spec->config;
    gpu->id = id;
    gpu->spec = spec;
    gpu->ports = slot->ports;
    page_table_init(&gpu->page_table, id, spec, &slot->ports->driver);
    gpu_memory_init(&gpu->memory, config, slot->queue);
    fabric_attach(slot->fabric, &gpu->fabric, id, &gpu->memory);
    gmmu_init(&gpu->mmu, id, spec, slot->queue, &slot->ports->steering, slot->host_mmu,
              gpu->fabric.routes[UMSIM_CPU].latency_ps);
    gpu->fault_buffer =
        fault_buffer_new(config->faults.buffer_entries, config->faults.write_gap_ps);
    gpu->access_counters =
        (AccessCounterUnit){&config->counters, &slot->ports->driver, id, G_QUEUE_INIT};
    for (int direction = 0; direction < COPY_DIRECTIONS; direction++)
        copy_engine_init(&gpu->copy_engines[direction], &config->copy, &gpu->fabric);
}

void gpu_clear(Gpu *gpu)
{
    access_counter_unit_clear(&gpu->access_counters);
    fault_buffer_clear(&gpu->fault_buffer);
    gmmu_clear(&gpu->mmu);
    fabric_detach(&gpu->fabric);
    gpu_memory_clear(&gpu->memory);
    page_table_clear(&gpu->page_table);
}

void gpu_reset_stats(Gpu *gpu)
{
    gpu->sm_stats = (SmStats){0};
    gpu->mmu.stats = (MmuStats){0};
    gpu_memory_reset_stats(&gpu->memory);
    page_accesses_reset(&gpu->page_table);
    gpu->fault_buffer.stats = (FaultBufferStats){0};
}

uint64_t gpu_pass_fence(const Gpu *gpu, uint64_t time_ps)
{
    const Ports *ports = gpu->ports;
    UmsimFence fence = {gpu->id, 0};
    ports->steering.fence(ports->steering.policies, &fence);
    if (ports->sends.on_fence)
        ports->sends.on_fence(ports->sends.user, gpu->id);
    return MAX(time_ps + MIN(fence.delay_ps, END_OF_TIME_PS), gpu->fabric.sent_until_ps);
}

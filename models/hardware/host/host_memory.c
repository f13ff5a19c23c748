#include "models/hardware/host/host_memory.h"

void host_memory_init(HostMemory *memory, const MachineConfig *machine)
{
    const HostConfig *config = &machine->host;
    *memory = (HostMemory){
        .config = *config,
        .atomics = atomic_units_new(machine->cache.atomic_units, config->atomic_turn_ps),
        .lines = g_new0(ContendedLine, CONTENDED_LINES)};
    for (uint64_t sectors = 1; sectors <= SECTORS_PER_LINE; sectors++)
        memory->dram_ps[sectors] =
            (uint32_t)transfer_time_ps(sectors * SECTOR_BYTES, config->memory_bandwidth);
}

void host_memory_clear(HostMemory *memory)
{
    g_free(memory->lines);
    atomic_units_clear(&memory->atomics);
}

uint64_t host_memory_stream(HostMemory *memory, const HostPort *port, uint64_t bytes,
                            uint64_t now_ps, uint64_t ready_ps)
{
    return resource_use(&memory->dram[port->home], now_ps, ready_ps,
                        transfer_time_ps(bytes, memory->config.memory_bandwidth));
}

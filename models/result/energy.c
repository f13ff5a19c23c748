#include "models/result/energy.h"

#include <math.h>

static json_int_t nanojoules(double bytes, uint64_t millionths_of_pj_per_byte)
{
    return (json_int_t)round(bytes * (double)millionths_of_pj_per_byte / MILLIONTHS / 1000);
}

json_t *energy_json(const ResultSources *sources)
{
    const Machine *machine = sources->machine;
    const Topology *topology = machine->fabric.topology;
    const CopyStats *copies = sources->driver->copies;
    double host_bytes = (double)copies[COPY_TO_GPU].bytes + (double)copies[COPY_TO_HOST].bytes;
    double gpu_bytes =
        host_bytes + 2 * (double)copies[COPY_TO_PEER].bytes + (double)copies[COPY_ZERO].bytes;
    UMSIM_FOR_EACH_PROCESSOR (gpu, machine->spec.gpus) {
        gpu_bytes += (double)machine->gpus[gpu].memory.stats.dram_bytes;
        for (int kind = 0; kind <= OP_ATOMIC; kind++)
            host_bytes += (double)topology->traffic[gpu][UMSIM_CPU].sectors[kind] * SECTOR_BYTES;
    }
    json_int_t links = 0;
    for (guint i = 0; i < topology->graph.links->len; i++) {
        const Link *link = link_graph_link(&topology->graph, i);
        links += nanojoules((double)link->channels[0].payload_bytes +
                                (double)link->channels[1].payload_bytes,
                            link->config.energy);
    }
    json_int_t gpu_memory = nanojoules(gpu_bytes, machine->spec.config.gpu.memory_energy);
    json_int_t host_memory = nanojoules(host_bytes, machine->spec.config.host.memory_energy);
    json_int_t policies =
        (json_int_t)MIN(round(runtime_energy_pj(sources->policies) / 1000), 0x1p61);
    return json_pack("{s:I, s:I, s:I, s:I, s:I}", "total_nj",
                     gpu_memory + host_memory + links + policies, "gpu_memory_nj", gpu_memory,
                     "host_memory_nj", host_memory, "links_nj", links, "policies_nj", policies);
}

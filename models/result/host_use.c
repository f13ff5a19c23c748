#include "models/result/host_use.h"

#include "models/result/fields.h"

static uint64_t capacity_bytes(const ResultSources *sources, unsigned sockets)
{
    uint64_t socket_bytes = sources->machine->spec.config.host.memory_bytes;
    return socket_bytes == SETTING_AUTO ? UINT64_MAX : socket_bytes * sockets;
}

json_t *host_use_json(const ResultSources *sources)
{
    uint64_t peak_bytes = sources->space->peak_host_bytes;
    uint64_t all_bytes = capacity_bytes(sources, sources->space->topology->socket_count);
    return json_pack("{s:I, s:o, s:b}", "peak_used_bytes", (json_int_t)peak_bytes, "memory_bytes",
                     all_bytes == UINT64_MAX ? json_null() : json_integer((json_int_t)all_bytes),
                     "ran_out", peak_bytes > all_bytes);
}

void warn_of_host_use(Warnings *warnings, const ResultSources *sources)
{
    const Topology *topology = sources->space->topology;
    uint64_t peak_bytes = sources->space->peak_host_bytes;
    uint64_t near_bytes = capacity_bytes(sources, topology->home_count);
    uint64_t all_bytes = capacity_bytes(sources, topology->socket_count);
    if (peak_bytes <= near_bytes)
        return;
    g_autofree char *peak = quantity_describe((double)peak_bytes, UNIT_BYTES);
    g_autofree char *capacity =
        quantity_describe((double)(peak_bytes > all_bytes ? all_bytes : near_bytes), UNIT_BYTES);
    if (peak_bytes > all_bytes)
        warn(warnings,
             "host memory ran out: the program needs %s of it, and the machine has %s "
             "(host.memory); it would swap or be killed, and these times assume that it fits",
             peak, capacity);
    else
        warn(warnings,
             "the program needs %s of host memory, and the sockets in topology.host_memory have "
             "%s; the rest would lie on other sockets, whose longer path these times leave out",
             peak, capacity);
}

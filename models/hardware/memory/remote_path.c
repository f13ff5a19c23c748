#include "models/hardware/memory/remote_path.h"

#include "models/hardware/memory/steered_request.h"

ALWAYS_INLINE unsigned whole_pairs(unsigned sectors)
{
    return sectors | (sectors & 0x5) << 1 | (sectors & 0xa) >> 1;
}

ALWAYS_INLINE LineTiming use_remote_line(const RemoteAccess *access, UmsimProcessor home,
                                         uint64_t line, unsigned sectors, bool is_watched)
{
    Gpu *gpu = access->gpu;
    Mshr *mshr = access->kind == OP_READ ? l1_mshr(access->l1, line) : NULL;
    if (access->kind == OP_READ && home == UMSIM_CPU && gpu->spec->config.host.fetches_pairs)
        sectors = whole_pairs(sectors);
    if (access->kind == OP_READ && !(sectors = use_l1(access->l1, line, sectors)))
        return (LineTiming){
            MAX(access->ready_ps + gpu->memory.l1_latency_ps, mshr_ready_ps(mshr, line)), 0};
    LineTiming timing;
    if (is_watched && (gpu->ports->steering.choose_cache || gpu->ports->steering.send)) {
        timing = steered_request(access, home, line, sectors);
    } else {
        if (is_watched && gpu->access_counters.config->enabled)
            access_counter_count(&gpu->access_counters, access->leaf, line * LINE_BYTES, 1,
                                 access->ready_ps, access->launch);
        timing = fabric_request(&gpu->fabric, home, access->kind, line, sectors, access->ready_ps,
                                false, 0);
    }
    if (access->kind == OP_READ)
        *mshr = (Mshr){line, timing.done_ps};
    return timing;
}

LineTiming access_remote_line(const RemoteAccess *access, UmsimProcessor home, uint64_t line,
                              unsigned sectors)
{
    return use_remote_line(access, home, line, sectors, true);
}

LineTiming access_remote(const RemoteAccess *access, UmsimProcessor home)
{
    LineTiming latest = {0};
    FOR_EACH_LINE (at, access->kind, access->address, access->bytes)
        latest = later_of(latest, use_remote_line(access, home, at.line, at.sectors, true));
    return latest;
}

ALWAYS_INLINE LineTiming access_unwatched(Gpu *gpu, L1Cache *l1, UmsimProcessor home, OpKind kind,
                                          uint64_t address, uint64_t bytes, uint64_t ready_ps)
{
    RemoteAccess access = {gpu, l1, NULL, kind, false, address, bytes, ready_ps, NO_LAUNCH};
    LineTiming latest = {0};
    LineCursor at = first_line(address, bytes, small_store_of(kind, bytes));
    do
        latest = later_of(latest, use_remote_line(&access, home, at.line, at.sectors, false));
    while ((at = next_line(at)).sectors_left);
    return latest;
}

/* Naming the host as a constant gives its path a lean copy of its own. */
LineTiming load_remote(Gpu *gpu, L1Cache *l1, UmsimProcessor home, uint64_t address, uint64_t bytes,
                       uint64_t ready_ps)
{
    return home == UMSIM_CPU
               ? access_unwatched(gpu, l1, UMSIM_CPU, OP_READ, address, bytes, ready_ps)
               : access_unwatched(gpu, l1, home, OP_READ, address, bytes, ready_ps);
}

LineTiming store_remote(Gpu *gpu, L1Cache *l1, UmsimProcessor home, uint64_t address,
                        uint64_t bytes, uint64_t ready_ps)
{
    return home == UMSIM_CPU
               ? access_unwatched(gpu, l1, UMSIM_CPU, OP_WRITE, address, bytes, ready_ps)
               : access_unwatched(gpu, l1, home, OP_WRITE, address, bytes, ready_ps);
}

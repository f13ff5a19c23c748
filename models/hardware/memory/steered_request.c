#include "models/hardware/memory/steered_request.h"

LineTiming steered_send(Gpu *gpu, UmsimRequest *request)
{
    const SteeringPort *steering = &gpu->ports->steering;
    if (steering->send)
        steering->send(steering->policies, request);
    if (request->absorbed && request->kind == UMSIM_STORE)
        return (LineTiming){request->ready_ps, 0};
    return fabric_request(&gpu->fabric, request->source, (OpKind)request->kind,
                          request->address / LINE_BYTES, request->sectors, request->ready_ps,
                          request->skips_home_l2, request->wire_bytes);
}

LineTiming steered_request(const RemoteAccess *access, UmsimProcessor home, uint64_t line,
                           unsigned sectors)
{
    Gpu *gpu = access->gpu;
    const SteeringPort *steering = &gpu->ports->steering;
    uint64_t start = line * LINE_BYTES;
    UmsimRequest request = {
        .block = access->leaf->block,
        .address = start,
        .page = page_in_block(&gpu->spec->geometry, start),
        .offset = (unsigned)(MAX(access->address, start) - start),
        .bytes = (unsigned)(MIN(access->address + access->bytes, start + LINE_BYTES) -
                            MAX(access->address, start)),
        .kind = (UmsimRequestKind)access->kind,
        .requester = gpu->id,
        .home = home,
        .ready_ps = access->ready_ps,
        .sectors = sectors & ALL_SECTORS,
        .source = home,
        .origin = gpu->mmu.origin,
    };
    if (steering->choose_cache)
        steering->choose_cache(steering->policies, &request);
    request.sectors = access->kind == OP_READ ? (request.sectors | sectors) & ALL_SECTORS : sectors;
    if (request.skips_l1)
        cache_drop(&access->l1->tags, line);
    LineTiming timing = {0};
    if (request.cache && remote_cache_serve(&request, access->paced, &timing.done_ps))
        return timing;
    if (gpu->access_counters.config->enabled)
        access_counter_count(&gpu->access_counters, access->leaf, start, 1, request.ready_ps,
                             access->launch);
    timing = steered_send(gpu, &request);
    if (request.cache && access->kind == OP_READ)
        remote_cache_await_fill(&request, timing.done_ps);
    return timing;
}

#include <umsim/policy/links.h>

#include "models/hardware/fabric/lane_split.h"
#include "models/hardware/memory/steered_request.h"
#include "models/policy_runtime/context.h"

/* Null unless both processors exist. */
static const Route *route_between(const UmsimContext *context, UmsimProcessor from,
                                  UmsimProcessor to)
{
    return context_has_processor(context, from) && context_has_processor(context, to)
               ? &context->world->space->topology->routes[from][to]
               : NULL;
}

uint64_t umsim_latency_ps(const UmsimContext *context, UmsimProcessor from, UmsimProcessor to)
{
    const Route *route = route_between(context, from, to);
    return route ? route->latency_ps : 0;
}

/* Null, with the replay failed, if that cannot be sent. */
static FabricPort *port_to_send(UmsimContext *context, UmsimProcessor from, UmsimProcessor to,
                                uint64_t bytes, uint64_t overhead_bytes)
{
    Gpu *gpu = context_gpu(context, from);
    if (!route_between(context, from, to) || bytes > TIB || overhead_bytes > TIB) {
        context_fail(context, "cannot send %" PRIu64 " bytes to processor %u", bytes, to);
        return NULL;
    }
    const SendObserver *sends = &context->world->machine->ports.sends;
    if (sends->on_data_sent)
        sends->on_data_sent(sends->user, gpu->id, to);
    return &gpu->fabric;
}

uint64_t umsim_send_packet(UmsimContext *context, UmsimProcessor from, UmsimProcessor to,
                           uint64_t payload_bytes, uint64_t overhead_bytes)
{
    FabricPort *port = port_to_send(context, from, to, payload_bytes, overhead_bytes);
    return port ? fabric_send_packet(port, to, payload_bytes, overhead_bytes)
                : umsim_now_ps(context);
}

uint64_t umsim_send_copy(UmsimContext *context, UmsimProcessor from, UmsimProcessor to,
                         uint64_t bytes)
{
    FabricPort *port = port_to_send(context, from, to, bytes, 0);
    return port ? fabric_send_bulk(port, to, bytes) : umsim_now_ps(context);
}

void umsim_forward_store(UmsimContext *context, UmsimProcessor from, UmsimProcessors to,
                         uint64_t address, unsigned bytes)
{
    Gpu *gpu = context_gpu(context, from);
    const SendObserver *sends = &context->world->machine->ports.sends;
    unsigned offset = address % LINE_BYTES;
    bytes = CLAMP(bytes, 1, LINE_BYTES - offset);
    UMSIM_FOR_EACH_PROCESSOR (home, to & gpu->spec->gpus & ~UMSIM_ONLY(gpu->id)) {
        UmsimRequest request = {
            .block = va_space_block(context->world->space, address),
            .address = address / LINE_BYTES * LINE_BYTES,
            .page = page_in_block(&gpu->spec->geometry, address),
            .offset = offset,
            .bytes = bytes,
            .kind = UMSIM_STORE,
            .requester = gpu->id,
            .home = home,
            .ready_ps = umsim_now_ps(context),
            .sectors = first_line(address, MIN(bytes, LINE_BYTES), small_store_of(OP_WRITE, bytes))
                           .sectors,
            .source = home};
        fabric_hold_fence(&gpu->fabric, steered_send(gpu, &request).landed_ps);
        if (sends->on_store_sent)
            sends->on_store_sent(sends->user, gpu->id, home, address);
    }
}

static const LinkGraph *graph_of(const UmsimContext *context)
{
    return &context->world->space->topology->graph;
}

unsigned umsim_link_count(const UmsimContext *context)
{
    return graph_of(context)->links->len;
}

static Link *link_at(const UmsimContext *context, unsigned link)
{
    return link < umsim_link_count(context) ? link_graph_link(graph_of(context), link) : NULL;
}

uint64_t umsim_link_busy_ps(const UmsimContext *context, unsigned link, unsigned direction)
{
    const Link *found = link_at(context, link);
    const Channel *channel = found ? &found->channels[direction != 0] : NULL;
    return channel ? resource_served_ps(channel->wire, umsim_now_ps(context), channel->busy_ps) : 0;
}

bool umsim_link_joins_peers(const UmsimContext *context, unsigned link)
{
    const Link *found = link_at(context, link);
    return found && found->is_routed && found->config.role == LINK_PEER;
}

unsigned umsim_inbound_link(const UmsimContext *context, UmsimProcessor gpu, UmsimProcessor home,
                            unsigned *direction)
{
    const GPtrArray *links = graph_of(context)->links;
    const Route *route = route_between(context, gpu, home);
    const Hop *hop = route && route->hop_count ? route->hops : NULL;
    guint index = links->len;
    *direction = hop && hop->back == &hop->link->channels[1];
    if (hop)
        g_ptr_array_find(graph_of(context)->links, hop->link, &index);
    return index;
}

void umsim_split_link(UmsimContext *context, unsigned link, uint64_t share, uint64_t pause_ps)
{
    Link *found = link_at(context, link);
    if (found && share >= MILLIONTHS / 100 && share <= MILLIONTHS - MILLIONTHS / 100)
        link_split_lanes(found, share, umsim_now_ps(context), MIN(pause_ps, PS_PER_S));
    else
        context_fail(context, "cannot give %" PRIu64 " millionths of link %u to one direction",
                     share, link);
}

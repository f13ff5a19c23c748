#include "models/hardware/fabric/link.h"

const char *const link_role_names[] = {"host", "peer", "socket", NULL};

static uint32_t wire_time_ps(const Channel *channel, uint64_t bytes)
{
    return (uint32_t)MIN(transfer_time_ps(bytes, channel->bandwidth), UINT32_MAX);
}

static PacketCost packet_cost(const LinkConfig *config, const Channel *outward, const Channel *back,
                              OpKind kind, uint64_t payload_bytes)
{
    uint64_t gap_ps = config->request_gap_ps + (divide_up(payload_bytes, SECTOR_BYTES) - 1) *
                                                   config->request_gap_per_sector_ps;
    PacketCost cost = {.request_ps = (uint32_t)MIN(gap_ps, UINT32_MAX)};
    cost.outward_ps =
        wire_time_ps(outward, kind == OP_READ ? config->request_bytes
                                              : payload_bytes + config->write_overhead_bytes);
    cost.longest_ps = MAX(cost.request_ps, cost.outward_ps);
    if (kind == OP_WRITE)
        return cost;
    cost.back_ps = wire_time_ps(back, payload_bytes + config->read_overhead_bytes);
    cost.longest_ps = MAX(cost.longest_ps, MAX(cost.back_ps, (uint32_t)config->read_gap_ps));
    return cost;
}

static void price_packets(const LinkConfig *config, Channel *outward, const Channel *back)
{
    for (OpKind kind = 0; kind <= OP_ATOMIC; kind++)
        for (uint64_t sectors = 1; sectors <= SECTORS_PER_LINE; sectors++)
            outward->costs[kind][sectors] =
                packet_cost(config, outward, back, kind, sectors * SECTOR_BYTES);
}

void link_set_bandwidths(Link *link, uint64_t first_bandwidth, uint64_t second_bandwidth)
{
    for (int side = 0; side < 2; side++) {
        Channel *channel = &link->channels[side];
        channel->bandwidth = side ? second_bandwidth : first_bandwidth;
        channel->peak_bandwidth = MAX(channel->peak_bandwidth, channel->bandwidth);
    }
    for (int side = 0; side < 2; side++)
        price_packets(&link->config, &link->channels[side], &link->channels[!side]);
}

uint64_t route_resized_request(const Route *route, OpKind kind, unsigned sectors,
                               uint64_t wire_bytes, uint64_t now_ps, uint64_t ready_ps)
{
    uint64_t done_ps = ready_ps;
    route->traffic->sectors[kind] += sectors;
    FOR_EACH_HOP (hop, route) {
        PacketCost cost =
            packet_cost(&hop->link->config, hop->outward, hop->back, kind, wire_bytes);
        uint64_t carried_ps = hop_carry(hop, kind, &cost, wire_bytes, now_ps, ready_ps);
        done_ps = MAX(done_ps, carried_ps);
    }
    return done_ps;
}

uint64_t route_stream(const Route *route, bool writes, uint64_t bytes, uint64_t now_ps,
                      uint64_t ready_ps)
{
    uint64_t done_ps = ready_ps;
    *(writes ? &route->traffic->streamed_out_bytes : &route->traffic->streamed_back_bytes) += bytes;
    FOR_EACH_HOP (hop, route) {
        const LinkConfig *config = &hop->link->config;
        Channel *channel = writes ? hop->outward : hop->back;
        uint64_t efficiency = writes ? config->copy_write_efficiency : config->copy_read_efficiency;
        uint64_t service_ps =
            transfer_time_ps(divide_up(bytes * MILLIONTHS, efficiency), channel->bandwidth);
        uint64_t carried_ps = resource_use(&channel->wire, now_ps, ready_ps, service_ps);
        done_ps = MAX(done_ps, carried_ps);
        channel->busy_ps += service_ps;
        channel->payload_bytes += bytes;
        if (writes)
            continue;
        /* Its requests take from whatever travels the other way. */
        uint64_t asking_ps = bytes / LINE_BYTES * hop->outward->costs[OP_READ][1].outward_ps;
        resource_use(&hop->outward->wire, now_ps, ready_ps, asking_ps);
        hop->outward->busy_ps += asking_ps;
    }
    return done_ps;
}

uint64_t route_packet(const Route *route, uint64_t payload_bytes, uint64_t overhead_bytes,
                      uint64_t now_ps)
{
    uint64_t done_ps = now_ps;
    route->traffic->packed_bytes += payload_bytes;
    FOR_EACH_HOP (hop, route) {
        Channel *channel = hop->outward;
        uint64_t service_ps = transfer_time_ps(payload_bytes + overhead_bytes +
                                                   hop->link->config.write_overhead_bytes,
                                               channel->bandwidth);
        uint64_t asked_ps = resource_use(&channel->requests, now_ps, now_ps,
                                         channel->costs[OP_WRITE][1].request_ps);
        uint64_t carried_ps = resource_use(&channel->wire, now_ps, now_ps, service_ps);
        done_ps = MAX(done_ps, MAX(asked_ps, carried_ps));
        channel->busy_ps += service_ps;
        channel->payload_bytes += payload_bytes;
    }
    return done_ps;
}

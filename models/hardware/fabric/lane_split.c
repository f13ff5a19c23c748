#include "models/hardware/fabric/lane_split.h"

static uint64_t bandwidth_of_share(const Link *link, uint64_t share)
{
    double part = (double)share / MILLIONTHS;
    return MAX(1, (uint64_t)(2 * part * (double)link->config.bandwidth));
}

void link_split_lanes(Link *link, uint64_t share, uint64_t now_ps, uint64_t pause_ps)
{
    link_set_bandwidths(link, bandwidth_of_share(link, share),
                        bandwidth_of_share(link, MILLIONTHS - share));
    for (int side = 0; side < 2; side++)
        resource_queue(&link->channels[side].wire, now_ps, pause_ps);
}

/* Traffic that a policy sends by itself, and the state of the links. These assume new hardware. */
#ifndef UMSIM_POLICY_LINKS_H
#define UMSIM_POLICY_LINKS_H

#include "context.h"

UMSIM_BEGIN_DECLARATIONS

/* The bytes of one line that stores have written. */
typedef struct {
    uint64_t halves[2];
} UmsimLineBytes;

static inline void umsim_line_bytes_add(UmsimLineBytes *line, unsigned offset, unsigned bytes)
{
    UmsimPages range = umsim_pages_range(offset, offset + bytes);
    line->halves[0] |= range.words[0];
    line->halves[1] |= range.words[1];
}

static inline unsigned umsim_line_bytes_count(UmsimLineBytes line)
{
    return (unsigned)(__builtin_popcountll(line.halves[0]) + __builtin_popcountll(line.halves[1]));
}

/* A kernel is about to end, or to pass a grid barrier, so this GPU's stores must get home. It waits
 * for all that policies have sent from it. */
typedef struct {
    UmsimProcessor gpu;
    uint64_t delay_ps; /* a hook may add to it */
} UmsimFence;

/* Pages are about to be copied over one route. */
typedef struct {
    UmsimBlock *block;
    UmsimPages pages;
    UmsimProcessor from, to;
    uint64_t bytes;
    /* Decided by `size_copy`: what they take on the links. At first `bytes`; at most twice that. */
    uint64_t wire_bytes;
} UmsimCopy;

/* The latency of the whole route, one way. */
uint64_t umsim_latency_ps(const UmsimContext *context, UmsimProcessor from, UmsimProcessor to);

/* Each takes its time on the links from now, and returns when it has left the last of them. A
 * packet has the link's own header and `overhead_bytes` more. */
uint64_t umsim_send_packet(UmsimContext *context, UmsimProcessor from, UmsimProcessor to,
                           uint64_t payload_bytes, uint64_t overhead_bytes);
uint64_t umsim_send_copy(UmsimContext *context, UmsimProcessor from, UmsimProcessor to,
                         uint64_t bytes);

/* Sends `bytes` of one line to each GPU of `to` as a store, by way of the link policy. */
void umsim_forward_store(UmsimContext *context, UmsimProcessor from, UmsimProcessors to,
                         uint64_t address, unsigned bytes);

/* Links are numbered from 0, and each has directions 0 and 1. */
unsigned umsim_link_count(const UmsimContext *context);

/* The time for which a direction has carried something so far. It may fall when a warm-up ends. */
uint64_t umsim_link_busy_ps(const UmsimContext *context, unsigned link, unsigned direction);

bool umsim_link_joins_peers(const UmsimContext *context, unsigned link);

/* The last link and direction by which the home's data reaches the GPU. */
unsigned umsim_inbound_link(const UmsimContext *context, UmsimProcessor gpu, UmsimProcessor home,
                            unsigned *direction);

/* Gives direction 0 this many millionths of both directions' bandwidth, from 1% to 99%. The link
 * stands still for `pause_ps`. */
void umsim_split_link(UmsimContext *context, unsigned link, uint64_t share, uint64_t pause_ps);

UMSIM_END_DECLARATIONS

#endif

/* Who gives up a frame when memory is full. A driver cannot see which resident blocks are in use,
 * but it sees how long its victims stay away. */
#pragma once

#include "estimate.h"

enum { LARGEST_WINDOW = 64 };

/* What a block that is to be fetched may displace. */
typedef enum {
    CLAIM_ANY,    /* the block that arrived first */
    CLAIM_FREE,   /* nothing */
    CLAIM_WINDOW, /* the streamed block that arrived first, once the window is full */
} Claim;

/* The blocks that are passing through one GPU's memory, oldest first. */
typedef struct {
    UmsimBlock *blocks[LARGEST_WINDOW];
    unsigned first, count;
} Window;

/* The GPUs run one program, so what the evictions of one show serves all. */
typedef struct {
    uint64_t absence_ps;    /* of the latest victim that was missed */
    uint64_t unmissed_ps;   /* the first eviction since then, or 0 */
    double refused_rent_ns; /* paid since the last swap by blocks that were refused a frame */
    unsigned failed_probes;
    bool has_newcomers; /* an allocation has been used for the first time since then */
    Window windows[UMSIM_NOWHERE];
} Victims;

typedef struct {
    uint64_t evicted_ps; /* 0 once a GPU has missed it */
    bool is_streamed;
} BlockAsVictim;

void victims_note_eviction(Victims *victims, BlockAsVictim *block, uint64_t now_ps);

/* A GPU uses the block. Returns how long it had been evicted, or 0 if it had not. */
uint64_t victims_note_use(Victims *victims, BlockAsVictim *block, uint64_t now_ps);

typedef enum { SWAP_REFUSED, SWAP_AS_PROBE, SWAP_PAYS } SwapVerdict;

typedef struct {
    const BlockEstimate *block;
    double rent_ns;  /* of this notification, as a share of all GPUs' time */
    double price_ns; /* of a fetch and an eviction */
    uint64_t now_ps, probe_rent;
    bool is_streamed; /* if it is refused, so that only an idle block is worth evicting for it */
} SwapRequest;

/* Of a block that would be moved if there were room. */
SwapVerdict victims_judge_swap(Victims *victims, SwapRequest request);

unsigned victims_window_blocks(UmsimContext *context, UmsimProcessor gpu);

/* The block joins the window. Returns whether the victim has been chosen from there. */
bool victims_pass_through_window(Victims *victims, UmsimContext *context, UmsimEviction *eviction);

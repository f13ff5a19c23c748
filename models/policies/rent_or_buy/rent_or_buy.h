/* What the parts of the rent-or-buy policy share. docs/analysis.md gives the design and its
 * reasons. */
#pragma once

#include "models/policies/shared/block_service.h"
#include "models/policies/shared/blocks.h"
#include "models/policies/shared/cpu_sweep.h"

enum { MOVE_OVERHEAD, BURST_RENT, RENT_WITH_ROOM, PROBE_RENT, LOOK_AHEAD };
enum { NEW_BLOCKS, MAPPED_BLOCKS, BOUGHT_BLOCKS, COPIED_BLOCKS, BLOCKS_AHEAD, RETURNED_VICTIMS };
enum { MILLION = 1000000, MOST_STREAMS = 32 };

typedef struct {
    uint64_t rent_ps, rent_since_ps; /* what remote use has cost since the block last moved */
    uint64_t burst_rent_ps;          /* the part of it since its last pause */
    uint64_t turn_ps;                /* the length of that pause */
    uint64_t notified_ps;
    uint64_t paid_until_ps; /* GPUs that wait at the same time pay once */
    uint64_t evicted_ps;    /* 0 once the GPU has missed it */
    UmsimProcessors users;  /* who keep a mapping when it moves */
    UmsimProcessors payers; /* whose counters have named it */
    UmsimPages taken_back;  /* by the CPU, from a GPU */
    unsigned peer_moves;
    bool is_left_alone; /* to NVIDIA's rules */
    bool must_fit;      /* it is being fetched ahead, and is not worth an eviction */
} RentedBlock;

typedef struct {
    bool is_known;   /* it is counted in RentOrBuy.known_bytes */
    bool is_written; /* a copy of it was collapsed */
    unsigned purchases;
    unsigned window; /* blocks to look ahead */
    CpuSweep cpu_sweep;
} RentedAllocation;

/* The pace of one GPU's counter notifications, for one kind of link. */
typedef struct {
    uint64_t latest_ps, last_gap_ps, typical_gap_ps, busy_since_ps;
} RentClock;

typedef struct {
    RentClock host, peer;
} RentClocks;

/* What evictions have shown. The GPUs run one program, so what one finds out serves all. */
typedef struct {
    uint64_t absence_ps;      /* of the latest victim that was missed */
    uint64_t unmissed_ps;     /* the first eviction since then, or 0 */
    uint64_t refused_rent_ps; /* paid since then by blocks that were refused a frame */
    unsigned failed_probes;
    bool has_newcomers; /* blocks first used since the last swap */
} Victims;

typedef enum {
    STREAM_MAPS,
    STREAM_POPULATES,
    STREAM_FILLS, /* takes blocks while there is room */
    STREAM_SWAPS,
} StreamKind;

/* Work ahead of a GPU in one allocation. */
typedef struct {
    StreamKind kind;
    UmsimProcessor gpu;
    UmsimProcessors users; /* of the block where it began */
    uint64_t allocation, next_address, end_address;
    unsigned blocks_left;
} Stream;

typedef struct {
    BlockService service;
    uint64_t counter_threshold;
    uint64_t known_bytes; /* of the live allocations that have had a fault */
    RentClocks gpus[UMSIM_NOWHERE];
    Victims victims;
    Stream streams[MOST_STREAMS];
    unsigned next_stream;
    bool timer_is_set;
} RentOrBuy;

/* ---- rent.c: what remote use costs, and when a move repays it ---- */

uint64_t rent_move_price_ps(UmsimContext *context, UmsimProcessor gpu, UmsimProcessor home,
                            UmsimPages pages);

/* The GPU waits for the driver for this long, which is no remote access's fault. */
void rent_pause_rent(UmsimContext *context, UmsimProcessor gpu, uint64_t time_ps);

/* Adds one notification to the block's rent, and returns its share. */
uint64_t rent_charge_rent(UmsimContext *context, const UmsimFault *fault, UmsimProcessor home);

void rent_note_eviction(UmsimContext *context, RentedBlock *block);
void rent_note_use(UmsimContext *context, UmsimProcessor gpu, RentedBlock *block);

typedef enum { SWAP_REFUSED, SWAP_AS_PROBE, SWAP_PAYS } SwapVerdict;

/* Of a block that pays rent while memory is full. */
SwapVerdict rent_judge_swap(UmsimContext *context, const RentedBlock *block, bool has_earned_move,
                            uint64_t price_ps, uint64_t charge_ps);

/* ---- look_ahead.c: the background thread's work ---- */

void rent_look_ahead(UmsimContext *context, const UmsimFault *fault, StreamKind kind);
void rent_advance_streams(UmsimContext *context, uint64_t tag);
void rent_end_streams(UmsimContext *context, const UmsimAllocation *allocation);

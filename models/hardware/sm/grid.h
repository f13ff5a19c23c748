/* A running kernel: admitting its CTAs to SMs by occupancy, grid barriers, and its end. */
#pragma once

#include "models/hardware/sm/warp.h"

typedef struct {
    uint64_t next, end;
} CtaRange;

/* Whoever launches the grid decides which GPU gets which CTAs. */
typedef struct {
    void *owner;
    CtaRange (*next_ctas)(void *owner, UmsimProcessor gpu, unsigned sm);
    void (*cta_ended)(void *owner, UmsimProcessor gpu, uint64_t cta); /* may be null */
    void (*ended)(void *owner, uint64_t time_ps);
} GridHooks;

typedef struct {
    CtaRange assigned;
    GQueue resuming; /* past a grid barrier, and waiting for room again */
    uint64_t ctas_started;
} GridShare;

struct Grid {
    Machine *machine;
    EventQueue *queue;
    bool paced;
    bool steers_requests; /* a policy or an access counter sees those to remote memory */
    bool bundles_warps;
    bool is_kernel;     /* fills and copies are grids too, but their accesses are not counted */
    uint8_t most_loads; /* that a warp has in flight */
    uint64_t issue_ps;
    uint64_t end_ps;
    AccessTally tally;

    Event event;
    GridHooks hooks;
    const Launch *launch;
    UmsimProcessors gpus;
    BodyReader *reader;
    SmUse cta_use;
    uint64_t ctas_per_sm; /* 0 if a CTA is too large for an SM, and so runs alone */
    Pool cta_pool;
    GQueue live_ctas, at_barrier;
    uint64_t ctas_waiting_for_room; /* not yet started, or resuming */
    uint64_t barrier_ps;
    bool overflowed_at_barrier;
    GridShare shares[];
};

/* The GPU on which native_ns was measured. */
typedef struct {
    uint64_t sms, clock_hz;
} CapturingGpu;

/* 0 if one is too large for an SM. */
uint64_t launch_ctas_per_sm(const GpuConfig *gpu, const Launch *launch);

/* With `capturing`, a launch that has a native time is paced by it. */
Grid *grid_new(Machine *machine, const Launch *launch, UmsimProcessors gpus,
               const CapturingGpu *capturing, GridHooks hooks);
void grid_free(Grid *grid);

/* The kernel's time counts from `time_ps`. */
void grid_start(Grid *grid, uint64_t time_ps);

void grid_set_admission(Gpu *gpu, unsigned closed_sms, unsigned spare_ctas);

/* For warps. */
void grid_end_cta(Cta *cta, uint64_t time_ps);
void grid_arrive_at_barrier(Cta *cta, uint64_t time_ps);

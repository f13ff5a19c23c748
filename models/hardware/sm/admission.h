/* Giving the CTAs of running grids to SMs that have room for them. */
#pragma once

#include "models/hardware/engine.h"
#include "models/hardware/sm/admission_limit.h"
#include "models/hardware/sm/warp.h"
#include "sim/engine/pool.h"

/* One grid's CTAs, from when they are read until they end. */
typedef struct {
    const GridPlan *plan;
    GridProgress *progress;
    WarpShared *shared;
    BodyReader *reader;
    SmUse cta_use;
    uint64_t ctas_per_sm; /* 0 if a CTA is too large for an SM, and so runs alone */
    Pool pool;
    GQueue live;
    uint64_t waiting_for_room;          /* not yet started, or resuming */
    CtaRange assigned[MOST_PROCESSORS]; /* to each GPU, and not yet started */
    GQueue resuming[MOST_PROCESSORS];   /* past a grid barrier, and waiting for room again */
} CtaSupply;

void cta_supply_init(CtaSupply *supply, const GpuConfig *gpu, const GridPlan *plan,
                     GridProgress *progress, WarpShared *shared);
void cta_supply_clear(CtaSupply *supply);

/* A CTA that gave up its SM at a grid barrier waits for room on the same GPU. */
void cta_supply_resume(CtaSupply *supply, Cta *cta);

/* The unit of one GPU that starts CTAs. */
typedef struct {
    Event event; /* admits more once the limit has been loosened */
    bool event_is_scheduled;
    EventQueue *queue;
    Sm *sms;
    Random random;
    Resource starts;
    AdmissionLimit limit;
    GPtrArray *supplies; /* of the grids that run on this GPU, oldest first */
} CtaDispatcher;

void cta_dispatcher_init(CtaDispatcher *dispatcher, EventQueue *queue, Sm *sms, Random random);
void cta_dispatcher_clear(CtaDispatcher *dispatcher);
void cta_dispatcher_set_limit(CtaDispatcher *dispatcher, AdmissionLimit limit);

/* Starts as many of the supply's CTAs as there is room for. */
void admit_wave(CtaDispatcher *dispatcher, CtaSupply *supply, uint64_t time_ps);

/* The CTA leaves its SM, and CTAs of any running grid take its place. */
void vacate_sm(CtaDispatcher *dispatcher, const CtaSupply *supply, Cta *cta, uint64_t time_ps);

/* When a CTA whose warps have all ended gives up its SM. */
uint64_t await_refill_turn(const CtaSupply *supply, const Cta *cta);

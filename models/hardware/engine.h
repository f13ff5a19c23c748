/* The seam between a machine and whatever executes kernels on it.
 *
 * An engine owns the SMs: their warps, L1 caches and uTLBs. It reads the page tables, writes faults
 * to the fault buffers, loads the memories and links, and fills in each GPU's SmStats. The driver,
 * the policies and the replay reach it through this header alone. sm/warp_engine.h is the engine
 * that replays every access, and groups/group_engine.h the one that replays page summaries. */
#pragma once

#include "models/base/locality.h"
#include "models/hardware/mmu/fault_buffer.h"
#include "models/hardware/pacing.h"

typedef struct {
    uint64_t next, end;
} CtaRange;

/* Whoever launches the grid decides which GPU gets which CTAs. */
typedef struct {
    void *owner;
    CtaRange (*next_ctas)(void *owner, UmsimProcessor gpu, unsigned sm);
    void (*ctas_ended)(void *owner, UmsimProcessor gpu, CtaRange ctas); /* may be null */
    void (*ended)(void *owner, uint64_t time_ps);
} GridHooks;

typedef struct {
    const Launch *launch;
    UmsimProcessors gpus;
    Pace pace;
    bool is_kernel; /* fills and copies are grids too, but their accesses are not counted */
    GridHooks hooks;
    LaunchTag tag; /* for its faults and its access counters' notifications */
} GridPlan;

/* What a grid has done so far. An engine's own state for the grid begins with this. */
typedef struct {
    AccessCounts accesses;
    uint64_t ctas_started[MOST_PROCESSORS];
    bool overflowed_at_barrier; /* its CTAs did not all fit, and so took turns */
} GridProgress;

/* The first access that waits for a fault. */
typedef struct {
    UmsimOrigin origin;
    uint64_t issued_ps, walk_ps;
} FaultSource;

typedef struct Engine Engine;

struct Engine {
    /* The kernel's time counts from `time_ps`. The caller frees the grid, even if it never ends. */
    GridProgress *(*start_grid)(Engine *engine, const GridPlan *plan, uint64_t time_ps);
    void (*free_grid)(GridProgress *grid);

    /* A fault replay: every faulted access of the GPU tries again. Those that are mapped by now
     * complete, and the rest fault anew. */
    void (*replay_faults)(Engine *engine, UmsimProcessor gpu, uint64_t time_ps);

    /* The wait of the accesses behind this fault counts as throttling from now on. */
    void (*mark_throttled)(Engine *engine, UmsimProcessor gpu, const FaultEntry *entry);

    /* Appends a few of the pages that are being waited for, to explain a replay that is stuck. */
    void (*describe_faults)(const Engine *engine, UmsimProcessor gpu, GString *text);

    /* The GPU's last `closed_sms` start no more CTAs, and the others take `spare_ctas` more than
     * fit. */
    void (*limit_admission)(Engine *engine, UmsimProcessor gpu, unsigned closed_sms,
                            unsigned spare_ctas);

    void (*free)(Engine *engine);

    /* The rest may be null. */

    /* As `replay_faults`, but of the faults that remain only those in the range are reported anew.
     */
    void (*answer_fault)(Engine *engine, UmsimProcessor gpu, AddressRange served, uint64_t time_ps);

    /* Leaves *source as it is if nothing waits for the fault any more. */
    void (*find_fault)(Engine *engine, UmsimProcessor gpu, const FaultEntry *entry,
                       FaultSource *source);

    /* The GPU's SMs issue nothing until then, and lose what their L1 caches hold. */
    void (*pause)(Engine *engine, UmsimProcessor gpu, uint64_t until_ps);
};

static inline FaultSource engine_find_fault(Engine *engine, UmsimProcessor gpu,
                                            const FaultEntry *entry)
{
    FaultSource source = {.issued_ps = entry->arrival_ps};
    if (engine->find_fault)
        engine->find_fault(engine, gpu, entry, &source);
    return source;
}

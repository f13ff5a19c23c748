/* A launch's ops in about the order that GPUs would run them, found without keeping time. Each GPU
 * holds as many CTAs as occupancy allows. In a round, each of their warps makes a few accesses;
 * the GPUs take rounds in turn, and barriers hold. */
#pragma once

#include "models/hardware/fabric/topology.h"
#include "models/hardware/machine_config.h"

/* The GPUs on which a trace is taken to run. */
typedef struct {
    const MachineConfig *hardware;
    const Topology *topology;
    const struct DriverConfig *driver;
    unsigned gpus;
    bool spread;                                /* `gpu=` is ignored */
    uint64_t capturing_sms, capturing_clock_hz; /* of the GPU on which `native_ns` was measured */
} AnalyticTarget;

/* From a GPU to the next one; or to the host if it cannot reach that, or is alone. */
const Route *target_peer_route(const AnalyticTarget *target, unsigned gpu);

/* GPUs count from 0. Only `ops` is required. */
typedef struct {
    void *user;
    void (*begin_round)(void *user, unsigned gpu);
    /* `slot` is the CTA's place among those that its GPU holds. */
    void (*ops)(void *user, uint32_t slot, OpSpan ops);
    void (*pass_grid_barrier)(void *user);
} OrderVisitor;

bool access_order_visit(const AnalyticTarget *target, const TraceItem *kernel,
                        const OrderVisitor *visitor, GError **error);

/* The linear indices [*first, *end) of the CTAs that a GPU runs: a contiguous share, or all. */
void target_share_of_ctas(const AnalyticTarget *target, const TraceItem *kernel, unsigned gpu,
                          uint64_t *first, uint64_t *end);

/* At least 1, since a CTA too large for an SM runs alone. */
uint64_t resident_ctas_per_sm(const GpuConfig *gpu, const Launch *launch);

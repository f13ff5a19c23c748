/* What the machine needs from the runtime around it. */
#pragma once

#include "capture/emulator/machine/code.h"

typedef enum { REGION_RECORDED, REGION_READ_ONLY, REGION_GRID_WORKSPACE } RegionUse;

/* Memory that a kernel may touch. Constants and parameters are read-only, and not recorded. */
typedef struct {
    uint64_t start, bytes;
    char *memory;
    RegionUse use;
    bool is_seen_by_host;
    bool needs_lookup; /* see OpSegment */
} Region;

/* All but `find` and `explain` are called in the launching thread only. */
typedef struct {
    void *user;
    bool (*find)(void *user, uint64_t address, Region *region);
    /* Where an address lies that `find` refused, as a phrase to be freed. */
    char *(*explain)(void *user, uint64_t address);
    uint64_t (*address_of)(void *user, const PtxVariable *variable);
    uint64_t (*allocate)(void *user, uint64_t bytes);
    bool (*release)(void *user, uint64_t address);
    void (*print)(void *user, const char *text, size_t bytes);
    /* Segments of ops. While they are in order, CTAs and warps ascend. */
    void (*send)(void *user, const void *segments, size_t bytes, bool are_in_order);
    /* Often, with the CTAs that have ended since. */
    void (*report_progress)(void *user, uint64_t ctas);
} Host;

typedef struct {
    const KernelCode *code;
    uint32_t grid[3], block[3];
    uint32_t dynamic_shared_bytes;
    const void *parameters;
    uint64_t number, start_ns;
    bool is_cooperative, is_recorded;

    uint32_t sms, ctas_per_sm, clock_khz;
    unsigned threads; /* of the host, that may share the work */
    uint64_t most_instructions_per_cta;
    bool skips_out_of_bounds;
    Host host;
} KernelLaunch;

typedef struct {
    uint64_t instructions, shared_accesses, shared_transactions;
    uint64_t compute_ns;      /* of all warps together */
    uint64_t skipped_lanes;   /* out of bounds */
    uint64_t concurrent_ctas; /* that ran on several threads */
} LaunchTotals;

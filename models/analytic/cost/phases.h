/* A program as a list of phases: launches, CPU accesses and frees. Each has the time that it would
 * take with its data in place, and says what it does to each 2 MiB block. No policy is involved. */
#pragma once

#include "models/analytic/profile/access_order.h"

typedef enum { PHASE_LAUNCH, PHASE_CPU, PHASE_FREE } PhaseKind;

#define NO_ALLOCATION UINT32_MAX

/* Bytes are of whole 4 KiB pages. */
typedef struct {
    uint32_t block;        /* a dense number */
    uint32_t allocation;   /* of its first touched page, in program order; or NO_ALLOCATION */
    uint32_t gpus;         /* that touch it in this phase */
    double link_share;     /* of the launch's traffic, were it all remote */
    double bytes;          /* touched; or freed, of those that anyone had touched */
    double new_bytes;      /* of those, what nobody had touched */
    double crossing_bytes; /* and what the other side, CPU or GPU, touched last */
    double extent_bytes;   /* all of the block that anyone had touched */
} BlockUse;

typedef struct {
    PhaseKind kind;
    bool is_in_job;   /* as job_time_ns counts */
    double local_ns;  /* with every access local */
    double peer_ns;   /* with each block on the GPU that touched it first */
    double remote_ns; /* with everything in host memory */
    const BlockUse *blocks;
    size_t block_count;
    unsigned gpu_count; /* that touch any of them */
} Phase;

typedef void (*PhaseVisitor)(void *user, const Phase *phase);

bool phases_visit(const Trace *trace, const AnalyticTarget *target, PhaseVisitor visit, void *user,
                  GError **error);

/* Carries out a plan in the background, on a block and those beyond it. As in a file system's
 * read-ahead, each order doubles the number of those. */
#pragma once

#include "victims.h"

typedef enum {
    WORK_MAP,      /* what is in others' memory */
    WORK_POPULATE, /* what nobody has touched */
    WORK_FETCH,    /* from the host */
    WORK_TAKE,     /* from a peer */
    WORK_COPY,     /* from a peer, which keeps its own */
} MoverWork;

typedef struct {
    MoverWork work;
    Claim claim;
    UmsimProcessor to;
    bool looks_ahead, descends;
} Order;

typedef struct {
    Order order;
    UmsimProcessors users; /* of the block where it began */
    const UmsimAllocation *allocation;
    uint64_t next_address, first_address, end_address;
    unsigned blocks_left;
    bool takes_cpus_pages;
} Run;

enum { RUNS_PER_GPU = 8 };

typedef struct {
    Run runs[UMSIM_NOWHERE][RUNS_PER_GPU];
    unsigned next_run;
    bool timer_is_set;
} Mover;

typedef struct {
    bool is_queued;
    Claim claim;
    UmsimProcessors mappers; /* who keep a mapping when it moves */
} BlockOrder;

/* A fault's own block is served by the fault. A notification's is the first of the order. */
void mover_order(UmsimContext *context, const UmsimFault *fault, Order order);

void mover_advance(UmsimContext *context, uint64_t tag);
void mover_forget(Mover *mover, UmsimContext *context, const UmsimAllocation *allocation);

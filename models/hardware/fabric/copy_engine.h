/* A GPU's copy engines: one per direction, each working through its jobs in order. */
#pragma once

#include "models/hardware/fabric/fabric.h"

typedef enum { COPY_TO_GPU, COPY_TO_HOST, COPY_TO_PEER, COPY_ZERO, COPY_DIRECTIONS } CopyDirection;

typedef struct CopyJob {
    struct CopyJob *next;
    UmsimProcessor from; /* UMSIM_NOWHERE zeroes memory on `to` */
    UmsimProcessor to;
    uint64_t bytes;
    uint64_t commands;
    uint64_t start_ps; /* the earliest; the engine sets it to the actual one */
    void (*done)(struct CopyJob *job, uint64_t time_ps);
    uint64_t wire_bytes; /* that it takes on the links; 0 for `bytes` */
} CopyJob;

typedef struct {
    Event event;
    const CopyConfig *config;
    const FabricPort *port;
    CopyJob *first, *last;
    uint64_t bytes_sent;
} CopyEngine;

static inline CopyDirection copy_direction(UmsimProcessor from, UmsimProcessor to)
{
    if (from == UMSIM_NOWHERE)
        return COPY_ZERO;
    if (from == UMSIM_CPU)
        return COPY_TO_GPU;
    return to == UMSIM_CPU ? COPY_TO_HOST : COPY_TO_PEER;
}

/* Host transfers use the GPU's engine; between peers the source pushes. */
static inline UmsimProcessor copy_owner(UmsimProcessor from, UmsimProcessor to)
{
    return from == UMSIM_NOWHERE || from == UMSIM_CPU ? to : from;
}

void copy_engine_init(CopyEngine *engine, const CopyConfig *config, const FabricPort *port);

/* The job must live until it is done. */
void copy_engine_submit(CopyEngine *engine, CopyJob *job);

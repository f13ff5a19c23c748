#pragma once

#include "models/hardware/gpu.h"
#include "models/hardware/memory/l1_cache.h"

/* The part of an access that lies within one page of another processor's memory. */
typedef struct {
    Gpu *gpu;
    L1Cache *l1;
    PageLeaf *leaf;
    OpKind kind;
    bool paced;
    uint64_t address, bytes, ready_ps;
    LaunchTag launch;
} RemoteAccess;

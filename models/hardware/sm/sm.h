/* The streaming multiprocessors (SMs) of one GPU. */
#pragma once

#include "models/hardware/gpu.h"
#include "models/hardware/memory/l1_cache.h"
#include "models/hardware/sm/occupancy.h"

typedef struct Utlb Utlb;
typedef struct UtlbGroup UtlbGroup;

typedef struct {
    Resource issue, remote_stores;
    Gpu *gpu;
    SmTlbs tlbs;
    L1Cache l1;
    Utlb *utlb;
    SmUse use;
    uint64_t next_refill_ps;
} Sm;

/* One for each of the GPU's SMs, without their uTLBs. */
Sm *sms_new(Gpu *gpu);
void sms_free(Sm *sms);

/* They issue nothing until then, and their L1 caches are emptied. */
void sms_pause(Sm *sms, uint64_t until_ps);

/* Empties L1 on the SMs that run nothing, and gives it a new size. */
void sms_restart_idle_l1s(Sm *sms, uint64_t l1_bytes);

/* What remote use costs, which is here called rent. A counter says that a block was used, not what
 * that cost, and it stops counting until the driver clears it. So the time between a GPU's
 * notifications is charged to the blocks that they name: microseconds if the link is full, and far
 * more if a few warps wait on each access. */
#pragma once

#include <umsim/policy.h>

/* Of one GPU. */
typedef struct {
    uint64_t latest_ps, latest_from_host_ps;
    uint64_t long_gap_ps;   /* about the longest of its latest gaps */
    uint64_t turn_start_ps; /* the end of its latest pause in remote use */
    uint64_t unbilled_ps;
} RentMeter;

/* Returns the rent of one notification about memory at `home`. */
double rent_meter_read_ns(RentMeter *meter, UmsimContext *context, UmsimProcessor gpu,
                          UmsimProcessor home, uint64_t counter_threshold);

/* The GPU waits for the driver until then, which is no remote access's fault. */
void rent_meter_pause(RentMeter *meter, uint64_t until_ps);

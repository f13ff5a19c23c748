/* What the driver did for each launch's own faults and counter notifications. */
#pragma once

#include "models/base/launch_tag.h"

#include <glib.h>

typedef struct {
    uint64_t faults, copied_bytes;
} LaunchStats;

typedef struct {
    GArray *launches; /* LaunchStats, by launch */
} LaunchLedger;

static inline LaunchLedger launch_ledger_new(void)
{
    return (LaunchLedger){g_array_new(FALSE, TRUE, sizeof(LaunchStats))};
}

static inline void launch_ledger_clear(LaunchLedger *ledger)
{
    g_array_unref(ledger->launches);
}

static inline void launch_ledger_add(LaunchLedger *ledger, LaunchTag launch, LaunchStats more)
{
    if (launch == NO_LAUNCH)
        return;
    if (launch >= ledger->launches->len)
        g_array_set_size(ledger->launches, launch + 1);
    LaunchStats *stats = &g_array_index(ledger->launches, LaunchStats, launch);
    stats->faults += more.faults;
    stats->copied_bytes += more.copied_bytes;
}

static inline LaunchStats launch_ledger_get(const LaunchLedger *ledger, uint64_t launch)
{
    return launch < ledger->launches->len ? g_array_index(ledger->launches, LaunchStats, launch)
                                          : (LaunchStats){0};
}

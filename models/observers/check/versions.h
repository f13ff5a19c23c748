/* Checks that every access finds a copy of its page, and that the copy has the latest write. Each
 * write raises a shadow version of the page, and copies carry their versions along. */
#pragma once

#include "models/driver/observer.h"
#include "models/driver/state/block_table.h"
#include "models/observers/check/mirror_audit.h"

typedef struct {
    const Machine *machine;
    BlockTable blocks;
    MirrorAudit *mirrors;
} Versions;

void versions_init(Versions *versions, Machine *machine);
void versions_clear(Versions *versions);

DriverObserver versions_driver_observer(Versions *versions);
AccessObserver versions_access_observer(Versions *versions);

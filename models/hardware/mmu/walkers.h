/* Page-table walkers, with the page-walk cache that they share. */
#pragma once

#include "models/hardware/machine_spec.h"
#include "models/hardware/mmu/tlb.h"

typedef struct {
    const TlbConfig *config;
    Tlb cache; /* of the upper levels' entries */
    ResourcePool pool;
} Walkers;

Walkers walkers_new(const TlbConfig *config, uint64_t count);
void walkers_clear(Walkers *walkers);

/* How long a walk to a mapping of 2^shift bytes holds a walker. It reads the mapping's own entry,
 * and each one above it until the page-walk cache has one. */
uint64_t walkers_walk_ps(Walkers *walkers, uint64_t address, unsigned shift);

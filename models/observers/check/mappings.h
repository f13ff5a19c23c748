/* Checks that no PTE or TLB entry outlives the copy that it points to. */
#pragma once

#include "models/driver/state/va_block.h"
#include "models/hardware/machine.h"

/* Whether `home` has a copy of the page, be it paged memory or not. */
bool block_has_copy(const UmsimBlock *block, unsigned page, UmsimProcessor home);

/* No page has lost its last copy, every PTE points to a copy, and a page with several copies is
 * read-only unless it is mirrored. */
void check_block_mappings(const Machine *machine, const UmsimBlock *block);

/* Every TLB entry has a mapping. Levels with several mappings to an entry cannot be checked, since
 * such an entry says nothing about each. */
void check_tlbs(const Machine *machine);

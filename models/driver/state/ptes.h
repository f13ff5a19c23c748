/* Writing page-table entries (PTEs) from a block's masks. A PTE always points to the closest copy.
 */
#pragma once

#include "models/driver/state/va_space.h"

/* Gives the table its leaf for the address, with all that is mapped there already. */
void ptes_add_leaf(VaSpace *space, PageTable *table, uint64_t address);

/* Writes these pages' PTEs anew. Uncommitted mappings stay out. */
void ptes_rewrite(const VaSpace *space, UmsimBlock *block, UmsimProcessor processor,
                  UmsimPages pages);

/* Writes every processor's uncommitted mappings, except those to pages that are still moving. */
void ptes_commit(const VaSpace *space, UmsimBlock *block, UmsimPages still_moving);

/* --check: the invariants of memory, verified while running. A violation fails the run. */
#pragma once

#include "models/driver/driver.h"

/* The page has a copy where the access went, and that copy has the last write. */
void check_access(Driver *driver, const UmsimAccess *access);

/* Carries the shadow versions along. From UMSIM_NOWHERE, the pages start afresh. */
void check_copy(const Driver *driver, UmsimBlock *block, UmsimProcessor from, UmsimProcessor to,
                UmsimPages pages);

/* No mapping points to a copy that is gone, and every copy lies in a frame. */
void check_block(Driver *driver, UmsimBlock *block);

/* No TLB entry outlives its mapping. */
void check_tlbs(Driver *driver);

/* All blocks; capacity; bytes in, out and resident; and that no link beat its bandwidth since then.
 */
void check_everything(Driver *driver, uint64_t since_ps);

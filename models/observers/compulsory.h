/* The fewest bytes that paging must move to make every access local: each host page once for every
 * processor after the first that touches it. It follows from the trace and the CTA schedule. */
#pragma once

#include "models/driver/driver.h"

uint64_t compulsory_bytes(const Driver *driver);

/* Before the pages' use is forgotten. */
void compulsory_note_free(Driver *driver, const UmsimBlock *block, UmsimPages pages);

/* Leaves out what has been touched so far. */
void compulsory_restart(Driver *driver);

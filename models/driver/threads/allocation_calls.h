/* The program's calls that allocate and free memory. They take their time from the calling thread.
 */
#pragma once

#include "models/driver/migration/pager.h"

/* Lets the placement policy, and then the machine, change what kind of memory it is. */
Toll allocation_decide_kind(const Pager *pager, UmsimAllocation *allocation);

/* Returns false if device memory does not fit. The error is not located. */
bool allocate_call(const Pager *pager, Worker *caller, const UmsimAllocation *declared,
                   GError **error);

void free_call(const Pager *pager, Worker *caller, uint64_t address);

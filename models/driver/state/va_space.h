/* Allocations, the blocks that they lie in, and the program's advice about them. */
#pragma once

#include "models/driver/driver.h"

void address_space_init(Driver *driver);
void address_space_clear(Driver *driver);

/* Asks the placement policy what memory outside every allocation is. */
void address_space_add_stand_in(Driver *driver);

/* The calls that follow take their time from the worker. */

/* False if device memory does not fit; the error is not located. */
bool address_space_allocate(Worker *worker, const UmsimAllocation *declared, GError **error);
void address_space_free(Worker *worker, uint64_t address);
void address_space_advise(Worker *worker, const TraceItem *item);

/* Creates the block if need be. */
UmsimBlock *address_space_block(Driver *driver, uint64_t address);

/* The pages of the block that the range overlaps. */
void block_page_span(const Driver *driver, const UmsimBlock *block, AddressRange range,
                     unsigned *first, unsigned *end);

/* A program that touches what it never allocated gets the whole block. */
void address_space_admit_strays(const Driver *driver, UmsimBlock *block, UmsimPages touched);

/* The allocation that holds a byte of the range, or the stand-in. */
Allocation *address_space_owner(Driver *driver, const UmsimBlock *block, uint64_t address,
                                uint64_t bytes);

/* Moves from *pages to *share the first page and all that have the same owner, which it returns. */
Allocation *address_space_take_share(Driver *driver, const UmsimBlock *block, UmsimPages *pages,
                                     UmsimPages *share);

/* For DriverHooks. */
PageLeaf *address_space_first_use(void *data, UmsimProcessor processor, uint64_t address);
TallySpan address_space_tally_at(void *data, const PageLeaf *leaf, uint64_t address);

static inline UmsimProcessor processor_at(int place)
{
    return place == PLACE_CPU ? UMSIM_CPU : UMSIM_GPU(place);
}

/* What a compiler would know of the program's launches, read from the trace when a policy asks. */
#pragma once

#include "models/hardware/machine.h"
#include "traces/trace.h"

typedef struct ProgramFacts ProgramFacts;

void program_facts_free(ProgramFacts *facts);

/* `gpu` is the one that the item names, or NO_GPU. */
UmsimKernel kernel_describe(const Machine *machine, const Launch *launch, const char *name,
                            uint64_t index, UmsimProcessors gpus);

/* Where the item runs, and so whose stream 0 it is in. */
UmsimProcessors item_gpus(const Machine *machine, const TraceItem *item, bool spreads);

/* As the program declared it, before any policy's say; without its index. */
UmsimAllocation allocation_describe(const TraceItem *item, int gpu);

/* Several traces as one, to be replayed together. */
#pragma once

#include "traces/trace.h"

enum { MIX_MOST_MEMBERS = 32, MIX_ADDRESS_BITS = 52 };

typedef struct {
    const Trace *trace; /* must outlive the mix */
    unsigned first_gpu, gpus;
    unsigned address_space; /* below MIX_MOST_MEMBERS, and the member's own */
} MixMember;

/* Each member's addresses move into its address space, and its gpu0 becomes `first_gpu`. Its
 * kernels spread over its GPUs only. With `spreads`, gpu= in the members is ignored. */
Trace *trace_mix(const MixMember *members, unsigned count, bool spreads, GError **error);

/* What a span of a kernel's CTAs touches, allocation by allocation, found by reading them. */
#pragma once

#include "traces/body.h"
#include <umsim/policy.h>

typedef struct {
    GArray *touches; /* UmsimTouch, linked in this order */
    GArray *ranges;  /* UmsimRange, which they point into */
} Touches;

/* `live` holds the allocations in address order; `unallocated` owns whatever they do not. */
Touches *touches_collect(BodyReader *reader, uint64_t first_cta, uint64_t cta_count,
                         const GPtrArray *live, const UmsimAllocation *unallocated);
void touches_free(Touches *touches);

static inline const UmsimTouch *touches_first(const Touches *touches)
{
    return touches->touches->len ? &g_array_index(touches->touches, UmsimTouch, 0) : NULL;
}

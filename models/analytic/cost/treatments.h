/* The best treatment of each allocation, by accord's cost model and with the whole trace in view.
 */
#pragma once

#include "models/analytic/cost/phases.h"
#include "models/analytic/profile/pattern.h"

typedef struct Treatments Treatments;

Treatments *treatments_new(size_t allocation_count);
void treatments_free(Treatments *treatments);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Treatments, treatments_free)

void treatments_add(Treatments *treatments, const Phase *phase);

/* A name for each allocation, or null if no launch begins a block's use in it. The allocations
 * whose blocks cost most in host memory get the frames. */
json_t *treatments_json(const Treatments *treatments, const AnalyticTarget *target,
                        const AccessProfile *profile);

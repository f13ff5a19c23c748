/* Turns the steps that a kernel states (traces/stated_summary.h) into steps of touches. */
#pragma once

#include "models/hardware/summary/step.h"
#include "traces/body.h"
#include "traces/stated_summary.h"

/* Room for one step, which grows as it must. It starts as all zeroes; free `step` with g_free. */
typedef struct {
    Step *step;
    uint32_t capacity; /* in touches */
} StepBuffer;

/* `scratch` is only kept between calls for its memory. */
void state_step(const KernelBody *body, const SummaryShape *shape, const GroupPosition *at,
                StatedStep *scratch, StepBuffer *buffer);

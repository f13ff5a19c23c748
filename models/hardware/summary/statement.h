/* Turns the steps that a kernel states (traces/stated_summary.h) into steps of touches. */
#pragma once

#include "models/hardware/summary/step.h"
#include "traces/body.h"
#include "traces/stated_summary.h"

/* Room for one step of one launch and its visits, which grows as it must. It starts as all zeroes.
 */
typedef struct {
    Step *step;
    Visit *visits;
    uint32_t capacity; /* in touches, for each of which every strand has a visit */
    uint32_t strands;
} StepBuffer;

/* `scratch` is only kept between calls for its memory. */
void state_step(const KernelBody *body, const SummaryShape *shape, const GroupPosition *at,
                StatedStep *scratch, StepBuffer *buffer);

/* Those of the step that was stated last. */
Visits step_buffer_visits(StepBuffer *buffer);

void step_buffer_clear(StepBuffer *buffer);

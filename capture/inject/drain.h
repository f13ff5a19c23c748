/* A context's ring, and the thread that empties it while a batch of launches runs. */
#pragma once

#include "capture/inject/results.h"

typedef struct Drain Drain;

/* Null after a failure. */
Drain *drain_new(CUcontext context, Sanitizer_StreamHandle stream);
void drain_free(Drain *drain);

/* What the patches are to be given. It is on the device. */
const RingArgument *drain_argument(const Drain *drain, bool is_graph);

/* Records what comes in that slot as the batch's next launch. */
void drain_add_launch(Drain *drain, uint16_t slot);
uint32_t drain_launch_count(const Drain *drain);

/* Waits for the batch's kernels, and sends what is left and their ends. */
void drain_finish(Drain *drain, Sanitizer_StreamHandle stream, bool is_graph);

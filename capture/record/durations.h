/* What the timing run found in one process. The two runs' launches are matched by signature, and
 * then by order, so that streams and threads may interleave differently. */
#pragma once

#include "capture/record/recording.h"

typedef struct Durations Durations;

Durations *durations_new(const char *rank);
void durations_free(Durations *durations);
const char *durations_rank(const Durations *durations);
bool durations_hear(void *data, Received received);
bool durations_suit_better(const Durations *one, const Durations *other,
                           const Recording *recording);
void durations_attach(Durations *durations, Recording *recording);

char *launch_signature(const char *symbol, Shape shape, int device);

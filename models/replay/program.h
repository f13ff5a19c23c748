/* The host threads of the traced programs. Each walks its items in order. It allocates, frees and
 * advises by itself, and queues the rest in streams as tasks. */
#pragma once

#include "models/replay/repeats/repeats.h"

typedef struct Programs Programs;

/* The event queue stops when the last program has ended. */
Programs *programs_start(Simulation *simulation, Repeats *repeats);
void programs_free(Programs *programs);

/* Null if they all have ended, and otherwise the name of something that is still running. */
const char *programs_unfinished(const Programs *programs);

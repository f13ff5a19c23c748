/* Which earlier work must end before some bytes may be read or written. */
#pragma once

#include "traces/trace.h"

typedef struct Hazards Hazards;

Hazards *hazards_new(void);
void hazards_free(Hazards *hazards);

/* Records that `user` comes next to the range. Appends to `earlier`, perhaps more than once, the
 * last writers of its bytes, and for a write the readers since; `user` may be among them. */
void hazards_add(Hazards *hazards, AddressRange range, bool writes, void *user, GPtrArray *earlier);

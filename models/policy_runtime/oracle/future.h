/* The order in which pages will be used. An oracle pass with ideal memory records it, and the real
 * replay then consumes it access by access. */
#pragma once

#include "models/driver/state/va_space.h"

typedef struct Future Future;

Future *future_new(void);

/* It takes null. */
void future_free(Future *future);

void future_note_launch(Future *future);

/* These are AccessObservers whose user is the Future: of the oracle pass, and of the real replay.
 */
void future_record(void *user, const UmsimAccess *access);
void future_consume(void *user, const UmsimAccess *access);

/* These are umsim_next_use and umsim_use. */
uint64_t future_next_use(const Future *future, const UmsimBlock *block, unsigned page);
const UmsimUse *future_use(Future *future, VaSpace *space, uint64_t number);

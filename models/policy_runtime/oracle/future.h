/* The order in which pages will be used: recorded in a rehearsal with ideal memory, then ticked off
 * access by access in the real replay. */
#pragma once

#include <umsim/policy.h>

typedef struct Future Future;

Future *future_new(void);
void future_free(Future *future);

/* For the rehearsal. */
void future_record(Future *future, const UmsimAccess *access);
void future_note_launch(Future *future);

/* For the replay. */
void future_tick_off(Future *future, const UmsimAccess *access);

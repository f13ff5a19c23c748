/* The timers that policies set. */
#pragma once

#include "models/policy_runtime/context.h"

typedef struct {
    GQueue pending;
} Timers;

void timers_set(Timers *timers, UmsimContext *context, uint64_t delay_ps, uint64_t tag);

/* Frees those that never fired. */
void timers_clear(Timers *timers);

/* Faults served one by one, as the host's MMU serves them in many papers' simulators
 * (faults.service=singly). There is no batch and no thread. Each fault goes its own way:
 *
 *     walk_on_gpu -> walk_at_host -> await_turn -> serve -> after_transfers -> answer
 *
 * The faults on one page take turns. Notifications of access counters go their own ways too. */
#pragma once

#include "models/driver/threads/environment.h"

typedef struct SingleFaults SingleFaults;

SingleFaults *single_faults_new(const ThreadEnvironment *env);
void single_faults_free(SingleFaults *faults);

/* Takes up all that the GPU has reported. */
void single_faults_interrupt(SingleFaults *faults, Gpu *gpu, uint64_t time_ps);

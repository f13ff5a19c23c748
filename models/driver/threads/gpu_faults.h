/* The thread that serves one GPU's interrupts. An interrupt starts a pass, which goes like this:
 *
 *     begin_batch -> fetch -> service_next_block ... -> after_transfers -> end_batch -> begin_batch
 *
 * `after_transfers` flushes the fault buffer, and `end_batch` issues the fault replay. A pass ends
 * when the buffer is empty or it has had its number of batches. While there are no faults, the
 * thread services the access counters. */
#pragma once

#include "models/driver/threads/environment.h"

typedef struct FaultThread FaultThread;

FaultThread *fault_thread_new(const ThreadEnvironment *env, Gpu *gpu);
void fault_thread_free(FaultThread *thread);

void fault_thread_interrupt(FaultThread *thread, uint64_t time_ps);

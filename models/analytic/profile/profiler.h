/* Builds an AccessProfile from events in order, be they a trace's accesses or a driver's faults.
 * It holds about 0.8% of the bytes touched, and 0.1% more for each further GPU. */
#pragma once

#include "models/analytic/profile/pattern.h"

typedef struct Profiler Profiler;

Profiler *profiler_new(ProfileSource source, unsigned gpus, uint64_t gpu_memory_bytes);

/* Frees the profiler. */
AccessProfile *profiler_finish(Profiler *profiler);

/* `name` may be null. */
void profiler_allocate(Profiler *profiler, const char *name, AddressRange range, MemoryKind kind);
void profiler_free(Profiler *profiler, uint64_t address);
void profiler_cpu_access(Profiler *profiler, const HostAccess *access);

void profiler_begin_launch(Profiler *profiler, const char *kernel);
void profiler_begin_round(Profiler *profiler, unsigned gpu);

/* These belong to the latest round. */
void profiler_ops(Profiler *profiler, OpSpan ops);
void profiler_fault(Profiler *profiler, uint64_t address, OpKind kind);

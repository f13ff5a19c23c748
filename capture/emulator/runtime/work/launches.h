/* Kernel launches: checked as CUDA checks them, announced to the recorder, and run by the machine.
 */
#pragma once

#include "capture/emulator/runtime/work/operations.h"

typedef struct RunningKernel RunningKernel;

/* Makes the operation from a request that lacks its parameters, or says why CUDA would refuse it.
 */
CudaError launch_make(Operation *operation, LaunchRequest request, void *const *arguments,
                      int device);

uint32_t kernel_most_threads(const Kernel *kernel);
uint32_t kernel_most_dynamic_shared_bytes(const Kernel *kernel, int device);
uint32_t kernel_ctas_per_sm(const Kernel *kernel, uint32_t threads, uint64_t dynamic_shared_bytes);

/* `where` has the device and the stream. */
RunningKernel *launch_announce(const LaunchRequest *request, Message where, uint64_t now_ns);

/* True once it has ended: then it is freed, and `*time_ns` has grown by a rough time for it. False
 * while it waits for a write from outside. A failure ends the program. */
bool launch_run(RunningKernel *running, uint64_t *time_ns);

/* Of one that waits: whether it has done so for long enough to be taken to spin for ever. */
bool launch_spins(const RunningKernel *running);
G_NORETURN void launch_fail_spinning(const RunningKernel *running);

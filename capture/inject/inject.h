/* The library that is loaded into the program. It may call nothing of CUDA's but the Sanitizer API,
 * since it runs inside the driver's callbacks. */
#pragma once

#include "capture/client/channel.h"
#include "capture/client/names.h"
#include "capture/client/selection.h"

#include <sanitizer.h>

/* Reports a failed call, after which nothing more is recorded. */
bool succeeded(SanitizerResult result, const char *doing);

/* drain.c: a context's ring. */
typedef struct Drain Drain;
Drain *drain_new(CUcontext context, Sanitizer_StreamHandle stream);
void drain_free(Drain *drain);
RingLaunch *drain_launches(const Drain *drain); /* on the device */
void drain_start(Drain *drain);
/* Once the kernels have ended: sends what is left. */
void drain_finish(Drain *drain);

/* launches.c */
void launches_add_context(CUcontext context, CUdevice device);
void launches_remove_context(CUcontext handle);
int32_t launches_device_of(CUcontext context);
void launches_add_module(CUcontext handle, CUmodule module);
void launches_remove_module(CUcontext context, CUmodule module);
/* A batch is one launch, or those of a graph. A context runs one at a time. */
void batch_begin(CUcontext context, CUstream stream, Sanitizer_StreamHandle handle);
void batch_add(const Sanitizer_LaunchData *launch);
void batch_end(void);

/* nvtx.c: the calling thread's open NVTX ranges, outermost first, between slashes. */
const char *nvtx_ranges(void);

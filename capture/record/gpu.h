/* Asks the CUDA driver about the machine. It is loaded only here, so that umsim runs without it. */
#pragma once

#include "capture/record/recording.h"

/* Refuses a machine that cannot run CUDA programs. */
bool gpu_check(GError **error);
void gpu_describe(Trace *trace, int device);
void gpu_describe_emulated(Trace *trace, const Emulation *emulation);

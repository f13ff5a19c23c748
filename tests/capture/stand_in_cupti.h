/* CUPTI, in the timing run. As cupti_activity.h says, records come back only at a flush, in no
 * order, and unfinished ones only at a forced flush. */
#pragma once

#include "tests/capture/stand_in_gpu.h"

bool gpu_is_timing(void);

/* Loads the library that CUDA_INJECTION64_PATH names, as cuInit does. */
void cupti_start(void);

/* The n-th launch of a thread takes n times `cupti_unit_ns`. With 0, it never ends. */
void cupti_note(const Gpu *gpu, const Kernel *kernel);
extern uint64_t cupti_unit_ns;

/* Until the tool has taken every record so far. */
void cupti_await_flush(void);

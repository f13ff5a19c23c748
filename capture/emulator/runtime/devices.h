/* What the emulated GPUs say of themselves. All are alike. */
#pragma once

#include "capture/emulator/runtime/session.h"

enum { MOST_THREADS_PER_CTA = 1024, MOST_GRID_HEIGHT = 65535, MOST_BLOCK_DEPTH = 64 };
enum { DEFAULT_SHARED_BYTES_PER_CTA = 48 << 10 };

/* cudaLimit */
enum { LIMIT_HEAP_BYTES = 2, DEVICE_LIMITS = 7 };

bool device_exists(int device);

/* The compute capability, as 90 for 9.0. */
unsigned device_architecture(void);

/* By cudaDeviceAttr. It is 0 for what the emulator lacks. */
int64_t device_attribute(int device, int attribute);

/* Fills a cudaDeviceProp of that major version of CUDA. */
void device_describe(int device, int cuda_major, void *properties);

uint64_t *device_limit(int device, int limit);

/* What a program may opt in to. */
uint32_t device_most_shared_bytes_per_cta(void);

uint32_t device_ctas_per_sm(uint32_t threads, uint32_t registers, uint64_t shared_bytes);

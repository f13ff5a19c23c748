#pragma once

#include <stdint.h>

/* The index of the launch whose access caused something. Fills and copies have NO_LAUNCH. */
typedef uint32_t LaunchTag;
#define NO_LAUNCH UINT32_MAX

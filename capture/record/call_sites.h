/* Names each allocation after the first caller that is not CUDA's runtime. */
#pragma once

#include "capture/record/recording.h"

void name_allocations(Recording *recording);

/* A result's launches, added up by kernel. */
#pragma once

#include "sim/config/setting.h"

/* The longest kernels first, with demangled names, and then all the others as one. */
json_t *kernel_totals_json(const json_t *launches);

#pragma once

#include <umsim/policy.h>

/* Null-terminated. */
extern const UmsimPolicy *const builtin_policies[];

/* Loads a user's policies from a shared object. */
#pragma once

#include "sim/error.h"

#include <umsim/policy.h>

/* Returns the null-terminated descriptors. The error is not located. The plug-in is never unloaded,
 * since configurations and results point to its strings. */
const UmsimPolicy *const *plugin_open(const char *path, GError **error);

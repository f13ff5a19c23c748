/* The system file that a calibration writes. */
#pragma once

#include "models/setup/setup.h"

#include <stdio.h>

/* It stands alone: every key that the old system and the overrides set, then the fitted ones. */
bool system_file_write(FILE *out, const json_t *calibration, const Setup *setup, const char *system,
                       const GPtrArray *overrides, GError **error);

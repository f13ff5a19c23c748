/* What the user should know about one replay, each thing once, in the order in which it came up. */
#pragma once

#include "sim/config/setting.h"

typedef struct {
    GPtrArray *texts;
} Warnings;

Warnings warnings_new(void);
void warnings_clear(Warnings *warnings);

void warn(Warnings *warnings, const char *format, ...) G_GNUC_PRINTF(2, 3);

json_t *warnings_json(const Warnings *warnings);

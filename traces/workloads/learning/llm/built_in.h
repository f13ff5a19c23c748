/* Well-known models, by name. */
#pragma once

#include "sim/config/setting.h"

/* The fields of its config.json that decide its size, or null if there is no such model. */
json_t *built_in_config(const char *name);

GStrv built_in_names(void);

/* Some policy presets bring hardware of their own, such as a page size. Their rows of a table then
 * differ from the others in more than the policy. */
#pragma once

#include "sim/config/setting.h"

/* Takes the `config` of two results. Null if their hardware is the same, or else a warning. */
char *describe_hardware_change(const char *name, json_t *config, const char *baseline_name,
                               const json_t *baseline_config);

/* What --system names: a preset, an INI file, or another tool's account of how a machine is wired.
 */
#pragma once

#include "sim/config/config.h"

#define GPU_MODEL_KEY "system.gpu_model"

void system_declare(Config *config);

/* `gpu_model` is for a file that gives only the wiring, and is empty if the user named none. What
 * such a file leaves open becomes a remark of the configuration. */
bool system_apply(Config *config, const char *name, const char *gpu_model, GError **error);

/* Once everything is applied: fails if that has left no machine. */
bool system_check(const Config *config, const char *name, GError **error);

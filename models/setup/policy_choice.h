/* What --policy names: a preset or a file, and after each '+' a policy to add to it. */
#pragma once

#include "models/setup/setup.h"

bool setup_apply_policy(const Setup *setup, Config *config, const char *policy, GError **error);

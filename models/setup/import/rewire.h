/* A configured machine, given the GPUs and links of another. */
#pragma once

#include "models/setup/import/wiring.h"
#include "sim/config/config.h"

/* `config` holds the machine of the GPU called `model`, whose kinds of link are kept. What had to
 * be assumed is appended to `assumed`, in clauses. Errors are not located. */
bool rewire(Config *config, Wiring *wiring, const char *model, const char *origin, GString *assumed,
            GError **error);

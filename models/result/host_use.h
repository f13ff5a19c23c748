/* How much host memory a run took, against what the machine has. */
#pragma once

#include "models/base/warnings.h"
#include "models/result/sources.h"

json_t *host_use_json(const ResultSources *sources);
void warn_of_host_use(Warnings *warnings, const ResultSources *sources);

/* The energy of moving data: the bytes through each memory and link, times its key. */
#pragma once

#include "models/result/sources.h"

json_t *energy_json(const ResultSources *sources);

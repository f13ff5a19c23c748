/* Warnings of keys that the user set, but that did nothing in this run. */
#pragma once

#include "models/result/sources.h"

void warn_of_idle_keys(Warnings *warnings, const ResultSources *sources, const Config *config);

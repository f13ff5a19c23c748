/* Outcomes that are correct, but probably not what the user meant to measure. */
#pragma once

#include "models/result/sources.h"

void warn_about_outcome(Warnings *warnings, const ResultSources *sources, const Config *config);

/* Summaries are made once. A body keeps its own, for every launch, thread and run that shares it,
 * and the cache on disk keeps them by content for other processes. */
#pragma once

#include "models/hardware/summary/summary.h"
#include "traces/body.h"

/* The summary lives as long as the body. Null if the body is damaged. */
const Summary *summary_of(const KernelBody *body, const SummaryShape *shape, GError **error);

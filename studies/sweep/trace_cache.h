/* Traces that are slow to read, kept in the binary form under the digest of their source. */
#pragma once

#include "studies/sweep/digest.h"
#include "traces/trace.h"

/* Folds the content of the source's files into `digest`, which then names the kept copy. With a
 * null `folder`, nothing is kept. */
Trace *trace_cache_open(const char *folder, const char *source, bool salvage, const char *launches,
                        Digest *digest, GError **error);

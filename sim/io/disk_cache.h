/* Files that keep what is dear to compute, by the fingerprint of all that it depends on. They lie
 * in $UMSIM_CACHE, or else in umsim/ of the user's cache folder; UMSIM_CACHE=off keeps none. Any
 * may be lost or damaged at any time, and then it is a miss. Several processes may share the
 * folder. */
#pragma once

#include "sim/fingerprint.h"
#include "sim/io/blob.h"

bool disk_cache_is_on(void);

/* What this build of the program put there, or none. */
Blob disk_cache_get(const char *folder, Fingerprint key);

/* The oldest files make room once the folder passes 2 GiB. A failure only loses the entry. */
void disk_cache_put(const char *folder, Fingerprint key, const Blob *content);

/* Mirrored pages, as in GPS and PROACT (Muthukrishnan et al., MICRO and ISCA 2021). Several GPUs
 * have a copy, and all may write, since a policy sends each one's stores to the others. The host
 * keeps no copy, since nothing would bring that up to date. */
#pragma once

#include "models/driver/state/va_block.h"

/* A move changes the copies of `changing`, and mirrors `mirror`. Returns `changing` with the pages
 * added whose host copy must go for that. */
UmsimPages mirroring_update(UmsimBlock *block, UmsimPages changing, UmsimPages mirror);

/* The pages that nobody may write at `home`, because their other copies would go stale. */
UmsimPages mirroring_read_only_at(const UmsimBlock *block, UmsimProcessor home);

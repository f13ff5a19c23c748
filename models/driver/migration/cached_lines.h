/* A GPU's L2 is physically addressed, so the lines of a page that has left can never hit again. The
 * model's tags are virtual, so the driver drops those lines. Only pages that were accessed are
 * looked for, which keeps sparse use cheap to simulate. */
#pragma once

#include "models/driver/migration/block_op.h"

/* Call it before the accessed bits of pages that still have copies are cleared. */
void cached_lines_remember(BlockOp *op, UmsimPages pages);

/* The GPU's copies of the pages are gone. */
void cached_lines_drop(BlockOp *op, UmsimProcessor gpu, UmsimPages pages);

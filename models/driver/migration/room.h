/* Finding room for a move at its destination, by evicting if need be, and then making it. */
#pragma once

#include "models/driver/migration/residency.h"

/* Returns the pages that are resident at the destination now. They are fewer than asked if it is a
 * GPU, and no victim could be found. */
UmsimPages move_making_room(BlockOp *op, const Move *move);

/* Whether a move that found no room should be tried again after a release. Victims may be lacking
 * only because every frame is about to be used, such as those that were just `granted`. */
bool room_may_come(const BlockOp *op, UmsimPages lacking, UmsimPages granted);

/* Those of the move's pages that it would take from under another processor's hold, by moving them
 * or by weakening their mappings. `requester` may be UMSIM_NOWHERE. */
UmsimPages move_contested_pages(const BlockOp *op, const Move *move, UmsimProcessor requester,
                                UmsimPages atomics);

/* Instructions in which the lanes of a member mask exchange values: shuffles, votes and the like.
 */
#pragma once

#include "capture/emulator/machine/state.h"

/* False, with nothing done, if some members are elsewhere. */
bool collective_try(Warp *warp, const Action *action);

/* When no path is ready: completes a collective whose members wait at different steps, as they may
 * from Volta on. One whose members can never come goes on without them. False if there is none. */
bool collective_release(Warp *warp);

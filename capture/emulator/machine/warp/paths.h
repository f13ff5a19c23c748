/* The paths of a warp that has diverged. The compiler puts each block after all that lead to it,
 * and a loop's exits after the loop. So lanes meet again if those furthest behind always run first.
 */
#pragma once

#include "capture/emulator/machine/state.h"

/* Sets a path aside, joining one that is at the same step. */
void paths_put(Warp *warp, Path path);

/* Removes it from those that wait. */
Path paths_remove(Warp *warp, unsigned index);

/* Makes the hindmost ready path the running one. False if none is ready. */
bool paths_take(Warp *warp);

/* The lanes of the paths in that state. */
uint32_t paths_lanes_in(const Warp *warp, PathState state);

ALWAYS_INLINE void paths_enter(Warp *warp, Path path)
{
    warp->path = path;
    warp->rows = path.frame->rows;
    warp->is_whole = path.lanes == path.frame->lanes;
}

ALWAYS_INLINE void paths_suspend(Warp *warp, const Step *step, PathState state)
{
    paths_put(warp, (Path){warp->path.frame, step, warp->path.lanes, state});
}

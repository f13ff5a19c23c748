#include "capture/emulator/machine/warp/paths.h"

void paths_put(Warp *warp, Path path)
{
    for (Path *other = warp->waiting; other < warp->waiting + warp->waiting_count; other++)
        if (other->step == path.step && other->frame == path.frame) {
            other->lanes |= path.lanes;
            /* Together they may be all that a collective was waiting for. */
            if (other->state != path.state || path.state == PATH_AT_COLLECTIVE)
                other->state = PATH_READY;
            return;
        }
    warp->waiting[warp->waiting_count++] = path;
}

Path paths_remove(Warp *warp, unsigned index)
{
    Path path = warp->waiting[index];
    warp->waiting[index] = warp->waiting[--warp->waiting_count];
    return path;
}

static bool is_behind(const Path *path, const Path *other)
{
    return path->frame == other->frame ? path->step < other->step
                                       : path->frame->depth > other->frame->depth;
}

bool paths_take(Warp *warp)
{
    const Path *best = NULL;
    for (const Path *path = warp->waiting; path < warp->waiting + warp->waiting_count; path++)
        if (path->state == PATH_READY && (!best || is_behind(path, best)))
            best = path;
    if (best)
        paths_enter(warp, paths_remove(warp, (unsigned)(best - warp->waiting)));
    return best;
}

uint32_t paths_lanes_in(const Warp *warp, PathState state)
{
    uint32_t lanes = 0;
    for (const Path *path = warp->waiting; path < warp->waiting + warp->waiting_count; path++)
        lanes |= path->state == state ? path->lanes : 0;
    return lanes;
}

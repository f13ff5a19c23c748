#include "models/hardware/sm/bundle.h"

enum { SMALL_PAGE_BYTES = 1 << SMALL_PAGE_SHIFT };

static bool follows(const Warp *leader, const Warp *warp, uint64_t distance)
{
    if (warp->ops.end - warp->ops.next != leader->ops.end - leader->ops.next ||
        warp->has_more_ops != leader->has_more_ops)
        return false;
    for (const TraceOp *led = leader->ops.next, *op = warp->ops.next; op != warp->ops.end;
         op++, led++) {
        /* Only accesses have a size, so other ops must be equal. */
        if (op->address != led->address + distance * led->size || op->shape != led->shape)
            return false;
    }
    return true;
}

/* How many warps could follow the leader within its pages. */
static unsigned room_behind(const Warp *leader, unsigned most)
{
    for (const TraceOp *op = leader->ops.next; op != leader->ops.end; op++) {
        if (op->has_runs || op->kind == OP_GRIDBAR ||
            (op->size && (op->address | op->size) % LINE_BYTES))
            return 1;
        unsigned room = SMALL_PAGE_BYTES - (unsigned)(op->address % SMALL_PAGE_BYTES);
        if (most * op->size > room)
            most = MAX(1, room / op->size);
    }
    return most;
}

unsigned bundle_width(const Warp *leader, unsigned most)
{
    if (most == 1 || leader->ops.next == leader->ops.end || !follows(leader, leader + 1, 1))
        return 1;
    most = room_behind(leader, most);
    unsigned width = MIN(most, 2);
    while (width < most && follows(leader, leader + width, width))
        width++;
    return width;
}

bool bundle_is_whole(const Warp *leader, unsigned count)
{
    return !leader->has_more_ops && leader->ops.next != leader->ops.end &&
           follows(leader, leader + count - 1, count - 1) && room_behind(leader, count) == count;
}

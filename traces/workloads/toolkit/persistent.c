#include "traces/workloads/toolkit/persistent.h"

const char *const execution_names[] = {"loop", "persistent", "cached", NULL};

void emit_grid_sync(Emitter *out, const WarpPosition *at)
{
    emit_op(out, op_simple(OP_BAR));
    if (!at->warp)
        emit_op(out, op_simple(OP_GRIDBAR));
    emit_op(out, op_simple(OP_BAR));
}

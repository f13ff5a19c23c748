#include "traces/workloads/toolkit/elementwise.h"

#include "traces/workloads/toolkit/arithmetic.h"

typedef struct {
    Elementwise work;
    uint64_t compute_ns;
} Arguments;

static bool run_warp(const void *data, const WarpPosition *at, Emitter *out)
{
    const Arguments *arguments = data;
    const Elementwise *work = &arguments->work;
    uint64_t offset = warp_index(at) * VECTOR_ACCESS_BYTES;
    uint32_t bytes = clipped_size(offset, VECTOR_ACCESS_BYTES, work->bytes);
    if (!bytes)
        return false;
    for (uint64_t i = 0; i < MOST_ELEMENTWISE_ARRAYS && work->reads[i]; i++)
        emit_range(out, OP_READ, 0x10 + 0x10 * i, work->reads[i] + offset, bytes);
    if (arguments->compute_ns) {
        emit_op(out, op_simple(OP_WAIT));
        emit_op(out, op_compute(arguments->compute_ns));
    }
    for (uint64_t i = 0; i < MOST_ELEMENTWISE_ARRAYS && work->writes[i]; i++)
        emit_range(out, OP_WRITE, 0x100 + 0x10 * i, work->writes[i] + offset, bytes);
    return false;
}

static bool state_group(const void *data, const GroupPosition *at, StatedStep *out)
{
    const Arguments *arguments = data;
    const Elementwise *work = &arguments->work;
    for (uint64_t i = 0; i < MOST_ELEMENTWISE_ARRAYS && work->reads[i]; i++)
        state_stream(out, at, OP_READ, (AddressRange){work->reads[i], work->bytes},
                     VECTOR_ACCESS_BYTES);
    for (uint64_t i = 0; i < MOST_ELEMENTWISE_ARRAYS && work->writes[i]; i++)
        state_stream(out, at, OP_WRITE, (AddressRange){work->writes[i], work->bytes},
                     VECTOR_ACCESS_BYTES);
    out->compute_ns = arguments->compute_ns;
    return false;
}

TraceItem elementwise_kernel(Program *program, const char *name, Elementwise work)
{
    Launch shape = shape_of_warps(divide_up(work.bytes, VECTOR_ACCESS_BYTES), 32);
    Arguments arguments = {work, instructions_ns(&shape, (double)work.instructions)};
    return program_stated_kernel(program, name, shape, run_warp, state_group, &arguments,
                                 sizeof arguments);
}

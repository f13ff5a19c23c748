#include "traces/tensors/operators/streaming_calls.h"

#include "traces/tensors/kernels/streaming.h"

#include <string.h>

/* These take only the shape of `self`, or replace all of it. */
#define IGNORE_SELF                                                                                \
    "copy_ fill_ zero_ bernoulli_ uniform_ normal_ random_ exponential_ _foreach_zero_ "           \
    "_foreach_copy_ nll_loss_backward nll_loss2d_backward max_pool2d_with_indices_backward "       \
    "max_pool3d_with_indices_backward avg_pool2d_backward avg_pool3d_backward "                    \
    "_adaptive_avg_pool2d_backward"

/* A launch on a list of tensors takes this many chunks, as PyTorch's MultiTensorApply.cuh has it
 * for CUDA 12. */
enum { CHUNK_ELEMENTS = 65536, CHUNKS_IN_LAUNCH = 320 };

static bool is_read(const Call *call, const Operand *operand)
{
    if (!operand->name || (operand->is_written && !strcmp(operand->name, "out")))
        return false;
    return strcmp(operand->name, "self") != 0 ||
           !(name_is_among(call->name, IGNORE_SELF) || g_str_has_suffix(call->name, "_like") ||
             g_str_has_prefix(call->name, "new_"));
}

/* A batch norm's schema does not say that it updates its running statistics. */
static bool is_written(const Call *call, const Operand *operand)
{
    return operand->is_written || (name_is_among(operand->name, "running_mean running_var") &&
                                   call_switch(call, "training"));
}

static int compare_jobs(const void *a, const void *b)
{
    const StreamOperand *left = a, *right = b;
    return (left->job > right->job) - (left->job < right->job);
}

/* Jobs are not cut, so a launch has fewer chunks than PyTorch's, or more if it has one job. */
static void launch_jobs(Lowering *lowering, const Call *call, const GArray *streams)
{
    const StreamOperand *all = &g_array_index(streams, StreamOperand, 0);
    uint64_t chunk_bytes = CHUNK_ELEMENTS * call_operand(call, 0)->tensor.element_bytes;
    for (guint first = 0, end = 0; first < streams->len; first = end) {
        for (uint64_t chunks = 0; end < streams->len; end++) {
            if (end > first && all[end].job == all[end - 1].job)
                continue;
            chunks += divide_up(extent_bytes(&all[end].extent), chunk_bytes);
            if (end > first && chunks > CHUNKS_IN_LAUNCH)
                break;
        }
        lowering_launch(lowering, streaming_kernel(lowering->kernels, call->name, all + first,
                                                   end - first, first ? 0 : call->flops));
    }
}

/* `table`, which may be null, is accessed as `drawn` instead. */
static void launch(Lowering *lowering, const Call *call, const Tensor *table, StreamOperand drawn)
{
    g_autoptr(GArray) streams = g_array_new(FALSE, FALSE, sizeof(StreamOperand));
    bool takes_lists = g_str_has_prefix(call->name, "_foreach_") ||
                       g_str_has_prefix(call->name, "_fused_") ||
                       g_str_has_prefix(call->name, "_amp_foreach_");
    bool writes = false;
    for (guint i = 0; i < call->operands->len; i++) {
        const Operand *operand = call_operand(call, i);
        StreamOperand stream = stream_read(tensor_extent(&operand->tensor));
        stream.job = takes_lists ? operand->position : 0;
        writes |= is_written(call, operand) && extent_bytes(&stream.extent);
        if (&operand->tensor == table) {
            g_array_append_val(streams, drawn);
            continue;
        }
        if (is_read(call, operand))
            g_array_append_val(streams, stream);
        stream.kind = OP_WRITE;
        if (is_written(call, operand))
            g_array_append_val(streams, stream);
    }
    g_array_sort(streams, compare_jobs);
    if (writes)
        launch_jobs(lowering, call, streams);
}

void lower_streaming(Lowering *lowering, const Call *call)
{
    launch(lowering, call, NULL, (StreamOperand){0});
}

static bool is_dense(const Tensor *tensor)
{
    Extent extent = tensor_extent(tensor);
    return extent.piece_bytes == tensor_elements(tensor) * tensor->element_bytes &&
           extent.piece_bytes == extent_bytes(&extent);
}

/* Between dense tensors of one layout, PyTorch calls cudaMemcpyAsync and launches nothing. */
bool lower_copy(Lowering *lowering, const Call *call)
{
    const Tensor *to = call_result(call, 0);
    const Tensor *from = call_argument(call, strcmp(call->name, "clone") ? "src" : "self");
    if (!to || !from || !tensor_elements(to) || to->element_bytes != from->element_bytes ||
        !tensors_have_same_sizes(to, from) || !is_dense(to) ||
        memcmp(to->stride_bytes, from->stride_bytes, to->rank * sizeof *to->stride_bytes) != 0)
        return false;
    TraceItem copy = trace_item(ITEM_COPY);
    copy.range = (AddressRange){to->address, tensor_extent(to).piece_bytes};
    copy.copy_source = from->address;
    trace_add(lowering->program->trace, &copy);
    return true;
}

/* A row is what the last dimensions of the table and of the selection have in common. */
static RowDraw draw_for(const Lowering *lowering, const Tensor *table, const Tensor *selection)
{
    uint64_t row_elements = 1;
    for (unsigned i = 1; i < table->rank && i <= selection->rank &&
                         table->sizes[table->rank - i] == selection->sizes[selection->rank - i];
         i++)
        row_elements *= table->sizes[table->rank - i];
    return (RowDraw){row_elements * table->element_bytes, tensor_elements(selection) / row_elements,
                     lowering->launches, true};
}

bool lower_gather(Lowering *lowering, const Call *call)
{
    const Tensor *table = call_argument(call, "self weight"), *result = call_result(call, 0);
    const Tensor *target = call_argument(call, "target");
    const Tensor *indices = call_argument(call, "indices");
    if (!table || !result || !tensor_elements(table) || !tensor_elements(result))
        return false;
    StreamOperand drawn = stream_read(tensor_extent(table));
    drawn.draw = draw_for(lowering, table, result);
    if (target)
        drawn.draw =
            (RowDraw){table->element_bytes, tensor_elements(target), lowering->launches, true};
    else if (indices && strstr(call->name, "embedding"))
        drawn.draw.rows = tensor_elements(indices);
    /* A selection that is as large as its table is taken to be a permutation of it. */
    drawn.draw.may_repeat = tensor_elements(result) != tensor_elements(table);
    launch(lowering, call, table, drawn);
    return true;
}

bool lower_scatter(Lowering *lowering, const Call *call)
{
    const Tensor *table = call_argument(call, "self");
    const Tensor *selection = call_argument(call, "values source");
    selection = selection ? selection : call_argument(call, "index");
    const Tensor *indices = call_argument(call, "indices");
    if (!table || !selection || !tensor_elements(table) || !tensor_elements(selection) ||
        (indices && (indices->element_bytes == 1 || !selection->rank)))
        return false;
    bool adds = strstr(call->name, "add") || strstr(call->name, "reduce") ||
                call_switch(call, "accumulate");
    StreamOperand drawn = {tensor_extent(table), adds ? OP_ATOMIC : OP_WRITE,
                           .draw = draw_for(lowering, table, selection)};
    drawn.draw.may_repeat = adds && tensor_elements(selection) < tensor_elements(table);
    launch(lowering, call, table, drawn);
    return true;
}

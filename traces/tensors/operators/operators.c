#include "traces/tensors/operators/operators.h"

#include "traces/tensors/operators/attention_calls.h"
#include "traces/tensors/operators/convolution_calls.h"
#include "traces/tensors/operators/product_calls.h"
#include "traces/tensors/operators/streaming_calls.h"

#include <string.h>

static bool lower_to_nothing(Lowering *lowering G_GNUC_UNUSED, const Call *call G_GNUC_UNUSED)
{
    return true;
}

/* The value comes back by a copy, which moves no page, and the host waits for it. */
static bool lower_to_wait(Lowering *lowering, const Call *call G_GNUC_UNUSED)
{
    TraceItem sync = trace_item(ITEM_SYNC);
    trace_add(lowering->program->trace, &sync);
    return true;
}

static const struct {
    const char *names;
    LowerCall lower;
} families[] = {
    {"empty empty_like empty_strided empty_permuted new_empty new_empty_strided lift_fresh "
     "lift_fresh_copy resize_ set_ record_stream",
     lower_to_nothing},
    {"_local_scalar_dense", lower_to_wait},
    {"clone copy_", lower_copy},
    {"mm bmm addmm addmm_ baddbmm baddbmm_ _addmm_activation _int_mm _scaled_mm", lower_product},
    {"_grouped_mm _scaled_grouped_mm", lower_grouped_product},
    {"convolution _convolution", lower_convolution},
    {"convolution_backward", lower_convolution_backward},
    {"embedding _embedding_bag _embedding_bag_forward_only index index_select gather take "
     "nll_loss_forward nll_loss2d_forward",
     lower_gather},
    {"index_put_ _index_put_impl_ index_add_ index_copy_ scatter_ scatter_add_ scatter_reduce_",
     lower_scatter},
};

void lower_call(Lowering *lowering, const Call *call)
{
    lowering->has_begun_backward |= strstr(call->name, "_backward") != NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (name_is_among(call->name, families[i].names) && families[i].lower(lowering, call))
            return;
    if (!g_str_has_prefix(call->name, "_scaled_dot_product_") || !lower_attention(lowering, call))
        lower_streaming(lowering, call);
}

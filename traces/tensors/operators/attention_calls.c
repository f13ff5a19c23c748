#include "traces/tensors/operators/attention_calls.h"

#include "traces/tensors/kernels/attention.h"

enum { SEQUENCE, HEAD, POSITION, NUMBER, DIMENSIONS };

/* False unless the tensor has a vector for each of `like`'s, or broadcasts to that. */
static bool read_vectors(const Tensor *tensor, const Tensor *like, HeadVectors *vectors)
{
    if (!tensor || tensor->rank > DIMENSIONS || !tensor_elements(tensor))
        return false;
    Tensor view = tensor_with_rank(tensor, DIMENSIONS);
    for (unsigned i = 0; i < NUMBER; i++)
        if (view.sizes[i] != like->sizes[i] && view.sizes[i] != 1)
            return false;
    *vectors = (HeadVectors){
        view.address, (view.sizes[NUMBER] - 1) * view.stride_bytes[NUMBER] + view.element_bytes,
        view.stride_bytes[SEQUENCE], view.stride_bytes[HEAD], view.stride_bytes[POSITION]};
    return true;
}

static bool read_gradients(const Call *call, const Tensor *query, const Tensor *key,
                           Attention *attention)
{
    return read_vectors(call_argument(call, "out"), query, &attention->output) &&
           read_vectors(call_argument(call, "grad_out grad_out_"), query,
                        &attention->output_gradient) &&
           read_vectors(call_result(call, 0), query, &attention->query_gradient) &&
           read_vectors(call_result(call, 1), key, &attention->key_gradient) &&
           read_vectors(call_result(call, 2), key, &attention->value_gradient);
}

bool lower_attention(Lowering *lowering, const Call *call)
{
    const Tensor *query = call_argument(call, "query"), *key = call_argument(call, "key");
    const Tensor *mask = call_argument(call, "attn_mask attn_bias");
    bool is_backward = g_str_has_suffix(call->name, "_backward");
    if (!query || !key || query->rank != DIMENSIONS || key->rank != DIMENSIONS ||
        !tensor_elements(key) || query->sizes[SEQUENCE] != key->sizes[SEQUENCE] ||
        query->sizes[HEAD] % key->sizes[HEAD])
        return false;
    Attention attention = {query->sizes[SEQUENCE],
                           query->sizes[HEAD],
                           key->sizes[HEAD],
                           query->sizes[POSITION],
                           key->sizes[POSITION],
                           query->sizes[NUMBER],
                           .is_causal = call_switch(call, "is_causal")};
    if (!read_vectors(query, query, &attention.query) || !read_vectors(key, key, &attention.key) ||
        !read_vectors(call_argument(call, "value"), key, &attention.value) ||
        (mask && !read_vectors(mask, query, &attention.mask)) ||
        !(is_backward ? read_gradients(call, query, key, &attention)
                      : read_vectors(call_result(call, 0), query, &attention.output)))
        return false;
    MultiplyRate rate =
        multiply_rate(HALF_PRECISION_TFLOPS, query->element_bytes, lowering->products_use_tf32);
    lowering_launch(lowering, attention_kernel(lowering->kernels,
                                               is_backward ? "attention_backward" : "attention",
                                               &attention, rate));
    return true;
}

#include "traces/tensors/operators/product_calls.h"

#include "traces/tensors/kernels/product.h"

typedef struct {
    uint64_t batches, rows, columns;
    Matrix matrix;
} Stack;

/* A tensor of up to three dimensions, which are aligned at the last. Anything else has no rows. */
static Stack stack_of(const Tensor *tensor)
{
    if (!tensor || tensor->rank > 3 || !tensor_elements(tensor))
        return (Stack){0};
    Tensor view = tensor_with_rank(tensor, 3);
    return (Stack){view.sizes[0], view.sizes[1], view.sizes[2],
                   (Matrix){view.address, view.element_bytes,
                            axis_of(view.sizes[1], view.stride_bytes[1]),
                            axis_of(view.sizes[2], view.stride_bytes[2]), view.stride_bytes[0]}};
}

static bool broadcasts_to(Stack part, Stack whole)
{
    return (part.batches == 1 || part.batches == whole.batches) &&
           (part.rows == 1 || part.rows == whole.rows) &&
           (part.columns == 1 || part.columns == whole.columns);
}

static bool can_multiply(Stack left, Stack right, Stack result)
{
    return left.rows && right.rows && left.rows == result.rows && left.columns == right.rows &&
           right.columns == result.columns;
}

static Product product_of(Stack left, Stack right, Stack result)
{
    return (Product){
        result.rows,         result.columns,        left.columns,           result.batches,
        .left = left.matrix, .right = right.matrix, .result = result.matrix};
}

static void launch(Lowering *lowering, const Call *call, const Product *product)
{
    if (lowering->blas_threads < (lowering->has_begun_backward ? 2U : 1U)) {
        lowering->blas_threads++;
        storages_add_blas_workspaces(lowering->storages);
    }
    lowering_launch(lowering,
                    product_kernel(lowering->kernels, call->name, product,
                                   multiply_rate(HALF_PRECISION_TFLOPS, product->left.place_bytes,
                                                 lowering->products_use_tf32)));
}

bool lower_product(Lowering *lowering, const Call *call)
{
    const Tensor *first = call_argument(call, "mat1 batch1");
    Stack left = stack_of(first ? first : call_argument(call, "self"));
    Stack right = stack_of(call_argument(call, "mat2 batch2"));
    Stack addend = stack_of(call_argument(call, first ? "self" : "bias"));
    Stack result = stack_of(call_result(call, 0));
    if (!can_multiply(left, right, result) || left.batches != result.batches ||
        right.batches != result.batches || (addend.rows && !broadcasts_to(addend, result)))
        return false;
    Product product = product_of(left, right, result);
    product.addend = addend.matrix;
    product.addend.rows = axis_of(result.rows, addend.matrix.rows.stride_bytes);
    product.addend.columns = axis_of(result.columns, addend.matrix.columns.stride_bytes);
    launch(lowering, call, &product);
    return true;
}

bool lower_grouped_product(Lowering *lowering, const Call *call)
{
    Stack left = stack_of(call_argument(call, "self"));
    Stack right = stack_of(call_argument(call, "mat2"));
    Stack result = stack_of(call_result(call, 0));
    if (!can_multiply(left, right, result) || left.batches > 1)
        return lower_product(lowering, call);
    Product product = product_of(left, right, result);
    if (result.batches == 1) {
        product.experts = right.batches;
        product.batches = experts_in_use(right.batches, 1, left.rows);
        product.expert_seed = lowering->launches;
    } else if (right.batches == 1 && left.columns >= result.batches) {
        /* For the gradient of the weights, each expert takes its share of the depth. */
        product.depth /= result.batches;
        product.left.batch_stride_bytes = product.depth * product.left.columns.stride_bytes;
        product.right.batch_stride_bytes = product.depth * product.right.rows.stride_bytes;
    } else {
        return false;
    }
    launch(lowering, call, &product);
    return true;
}

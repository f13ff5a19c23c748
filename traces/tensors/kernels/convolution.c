#include "traces/tensors/kernels/convolution.h"

#include "traces/tensors/kernels/product.h"

bool convolution_is_consistent(const Convolution *convolution)
{
    const Tensor *input = convolution->input, *weight = convolution->weight,
                 *output = convolution->output;
    return weight->rank >= 3 && input->rank == weight->rank && output->rank == weight->rank &&
           input->sizes[0] == output->sizes[0] && output->sizes[1] == weight->sizes[0] &&
           convolution->groups && weight->sizes[0] % convolution->groups == 0 &&
           input->sizes[1] % convolution->groups == 0 &&
           input->sizes[1] / convolution->groups == weight->sizes[1] && tensor_elements(input) &&
           tensor_elements(weight) && tensor_elements(output);
}

/* `pixels` indices to an image, which map evenly onto its positions. With a filter, each needs the
 * positions around it. */
static Axis pixel_axis(const Tensor *images, uint64_t pixels, const Tensor *filter)
{
    uint64_t stride_bytes = 0, span_bytes = 0, halo_bytes = 0;
    for (unsigned i = 2; i < images->rank; i++) {
        if (images->sizes[i] == 1 || !images->stride_bytes[i])
            continue;
        stride_bytes =
            stride_bytes ? MIN(stride_bytes, images->stride_bytes[i]) : images->stride_bytes[i];
        span_bytes += (images->sizes[i] - 1) * images->stride_bytes[i];
        halo_bytes += filter ? filter->sizes[i] / 2 * images->stride_bytes[i] : 0;
    }
    uint64_t unit_bytes = MAX(1, stride_bytes);
    return (Axis){pixels, span_bytes / unit_bytes + 1, stride_bytes, images->stride_bytes[0],
                  halo_bytes / unit_bytes};
}

/* A row for each pixel, and a column for each channel of a group; or with a filter, for each of its
 * taps on each channel. */
static Matrix image_matrix(const Tensor *images, uint64_t pixels, uint64_t groups,
                           const Tensor *filter)
{
    uint64_t channels = images->sizes[1] / groups;
    uint64_t taps = filter ? tensor_elements_from(filter, 2) : 1;
    return (Matrix){images->address,
                    images->element_bytes,
                    pixel_axis(images, pixels, filter),
                    {channels * taps, channels, images->stride_bytes[1], 0, 0},
                    channels * images->stride_bytes[1]};
}

/* `rows` indices for a group's filters, and `columns` for the numbers of one. Libraries order those
 * to suit the layout, so a filter counts as one contiguous range. */
static Matrix filter_matrix(const Tensor *weight, uint64_t groups, uint64_t rows, uint64_t columns)
{
    uint64_t filters = weight->sizes[0] / groups, span_bytes = weight->element_bytes;
    for (unsigned i = 1; i < weight->rank; i++)
        span_bytes += (weight->sizes[i] - 1) * weight->stride_bytes[i];
    return (Matrix){weight->address,
                    weight->element_bytes,
                    {rows, filters, weight->stride_bytes[0], 0, 0},
                    {columns, span_bytes / weight->element_bytes, weight->element_bytes, 0, 0},
                    filters * weight->stride_bytes[0]};
}

TraceItem convolution_kernel(KernelSet *kernels, const char *name, const Convolution *convolution,
                             ConvolutionPass pass, MultiplyRate rate)
{
    const Tensor *input = convolution->input, *weight = convolution->weight,
                 *output = convolution->output;
    uint64_t groups = convolution->groups, images = input->sizes[0];
    uint64_t filters = weight->sizes[0] / groups, channels = weight->sizes[1];
    uint64_t taps = tensor_elements_from(weight, 2), pixels = tensor_elements_from(output, 2);
    Matrix patches = image_matrix(input, pixels, groups, weight);
    Matrix outputs = image_matrix(output, pixels, groups, NULL);
    Matrix weights = filter_matrix(weight, groups, filters, channels * taps);
    Product product = {images * pixels,  filters,         channels * taps,
                       groups,           .left = patches, .right = matrix_transposed(weights),
                       .result = outputs};
    if (pass == CONVOLUTION_WEIGHT) {
        product = (Product){filters,
                            channels * taps,
                            images * pixels,
                            groups,
                            .left = matrix_transposed(outputs),
                            .right = patches,
                            .result = weights};
    } else if (pass == CONVOLUTION_INPUT) {
        /* A strided convolution's gradient does as many multiplications as it did itself. */
        product = (Product){images * pixels,
                            channels,
                            filters * taps,
                            groups,
                            .left = image_matrix(output, pixels, groups, weight),
                            .right = filter_matrix(weight, groups, filters * taps, channels),
                            .result = image_matrix(input, pixels, groups, NULL)};
    }
    product.is_convolution = true;
    return product_kernel(kernels, name, &product, rate);
}

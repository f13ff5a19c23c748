#include "traces/workloads/mgpusim/layers.h"

static uint64_t fan_in(const Layer *layer)
{
    Shape shape = layer->input.shape;
    return layer->kind == LAYER_DENSE ? shape_words(shape) / shape.size[0]
                                      : shape.size[1] * layer->window.side * layer->window.side;
}

/* The biases follow the weights in one array. */
static uint64_t bias_address(const Layer *layer, Tensor parameters)
{
    return parameters.address + fan_in(layer) * layer->outputs * FLOAT_BYTES;
}

static Tensor repeat_biases(Benchmark *benchmark, const Layer *layer, uint64_t rows)
{
    Tensor biases = {bias_address(layer, layer->parameters), shape_2d(1, layer->outputs)};
    return tensor_map(benchmark, "repeat", shape_2d(rows, layer->outputs), &biases, 1);
}

static Tensor multiply(Benchmark *benchmark, Tensor a, Tensor b)
{
    Tensor zeros = tensor_input(benchmark, "zeros", shape_2d(a.shape.size[0], b.shape.size[1]));
    return tensor_gemm(benchmark, a, b, zeros);
}

/* From a row for each channel, back to images. */
static Tensor fold(Benchmark *benchmark, Tensor matrix, uint64_t images, uint64_t side)
{
    return tensor_swap_first_axes(
        benchmark, tensor_viewed(matrix, shape_4d(matrix.shape.size[0], images, side)));
}

static Tensor convolve(Benchmark *benchmark, const Layer *layer, Tensor input)
{
    Tensor columns = tensor_im2col(benchmark, input, layer->window);
    Tensor weights = tensor_copy(
        benchmark, tensor_viewed(layer->parameters, shape_2d(layer->outputs, fan_in(layer))));
    Tensor biases =
        tensor_swap_first_axes(benchmark, repeat_biases(benchmark, layer, columns.shape.size[1]));
    return fold(benchmark, tensor_gemm(benchmark, weights, columns, biases), input.shape.size[0],
                input.shape.size[2] + 2 * layer->window.padding - layer->window.side + 1);
}

static Tensor connect_densely(Benchmark *benchmark, const Layer *layer, Tensor input)
{
    uint64_t batch = input.shape.size[0];
    Tensor rows = tensor_copy(benchmark, tensor_viewed(input, shape_2d(batch, fan_in(layer))));
    Tensor weights = tensor_copy(
        benchmark, tensor_viewed(layer->parameters, shape_2d(fan_in(layer), layer->outputs)));
    Tensor biases = tensor_copy(benchmark, repeat_biases(benchmark, layer, batch));
    return tensor_gemm(benchmark, rows, weights, biases);
}

Tensor layer_forward(Benchmark *benchmark, Layer *layer, Tensor input)
{
    layer->input = tensor_copy(benchmark, input);
    if (layer->kind == LAYER_RELU)
        return tensor_map(benchmark, "relu", input.shape, &input, 1);
    if (layer->kind == LAYER_MEAN_POOL || layer->kind == LAYER_MAX_POOL)
        return tensor_pool(benchmark, input, layer->kind == LAYER_MAX_POOL ? &layer->mask : NULL);
    layer->parameters =
        tensor_input(benchmark, "parameters", shape_2d(fan_in(layer) + 1, layer->outputs));
    return (layer->kind == LAYER_DENSE ? connect_densely : convolve)(benchmark, layer, input);
}

static Tensor convolve_back(Benchmark *benchmark, const Layer *layer, Tensor gradient,
                            Tensor gradients, bool is_first)
{
    const uint64_t *in = layer->input.shape.size, side = gradient.shape.size[2];
    Window window = layer->window;
    Tensor inputs = tensor_swap_first_axes(benchmark, layer->input);
    Tensor rows = tensor_viewed(tensor_swap_first_axes(benchmark, gradient),
                                shape_2d(layer->outputs, in[0] * side * side));
    Tensor columns = tensor_im2col(benchmark, inputs, (Window){side, window.padding});
    tensor_copy_into(benchmark, multiply(benchmark, rows, columns), gradients.address);
    Tensor sums = tensor_sum(benchmark, gradient, 0);
    for (int i = 0; i < 2; i++)
        sums = tensor_sum(benchmark, sums, 1);
    tensor_copy_into(benchmark, sums, bias_address(layer, gradients));
    if (is_first)
        return gradient;
    columns = tensor_im2col(benchmark, tensor_dilate_by_one(benchmark, gradient),
                            (Window){window.side, window.side - 1 - window.padding});
    Tensor weights = tensor_viewed(layer->parameters, shape_4d(layer->outputs, in[1], window.side));
    weights = tensor_viewed(tensor_swap_first_axes(benchmark, tensor_rotate(benchmark, weights)),
                            shape_2d(in[1], columns.shape.size[0]));
    return fold(benchmark, multiply(benchmark, weights, columns), in[0], in[2]);
}

static Tensor connect_back(Benchmark *benchmark, const Layer *layer, Tensor gradient,
                           Tensor gradients, bool is_first)
{
    Shape flat = shape_2d(layer->input.shape.size[0], fan_in(layer));
    Tensor inputs = tensor_copy(benchmark, tensor_viewed(layer->input, flat));
    Tensor rows = tensor_copy(benchmark, gradient);
    tensor_copy_into(benchmark,
                     multiply(benchmark, tensor_swap_first_axes(benchmark, inputs), rows),
                     gradients.address);
    tensor_copy_into(benchmark, tensor_sum(benchmark, gradient, 0), bias_address(layer, gradients));
    if (is_first)
        return gradient;
    Tensor weights = tensor_copy(
        benchmark, tensor_viewed(layer->parameters, shape_2d(fan_in(layer), layer->outputs)));
    rows = tensor_copy(benchmark, gradient);
    return tensor_viewed(multiply(benchmark, rows, tensor_swap_first_axes(benchmark, weights)),
                         layer->input.shape);
}

Tensor layer_backward(Benchmark *benchmark, const Layer *layer, Tensor gradient, bool is_first)
{
    if (layer->kind == LAYER_RELU)
        return tensor_map(benchmark, "relu_back", gradient.shape,
                          (Tensor[]){layer->input, gradient}, 2);
    if (layer->kind == LAYER_MEAN_POOL || layer->kind == LAYER_MAX_POOL)
        return tensor_unpool(benchmark, gradient,
                             layer->kind == LAYER_MAX_POOL ? &layer->mask : NULL);
    static const char *const names[] = {"gradients", "first_moments", "second_moments"};
    Tensor state[4] = {[3] = layer->parameters};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        state[i] = tensor_input(benchmark, names[i], layer->parameters.shape);
    gradient = (layer->kind == LAYER_DENSE ? connect_back : convolve_back)(
        benchmark, layer, gradient, state[0], is_first);
    tensor_adam(benchmark, state);
    return gradient;
}

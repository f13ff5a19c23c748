#include "traces/tensors/operators/convolution_calls.h"

#include "traces/tensors/kernels/convolution.h"
#include "traces/tensors/kernels/streaming.h"

/* A transposed convolution is the gradient of a plain one from its output to its input. */
static bool arrange(const Call *call, const Tensor *input, const Tensor *weight,
                    const Tensor *output, Convolution *convolution)
{
    bool is_transposed = call_switch(call, "transposed");
    const json_t *groups = json_object_get(call->options, "groups");
    *convolution =
        (Convolution){is_transposed ? output : input, weight, is_transposed ? input : output,
                      groups ? (uint64_t)json_integer_value(groups) : 1};
    return input && weight && output && convolution_is_consistent(convolution);
}

static void launch(Lowering *lowering, const char *name, const Convolution *convolution,
                   ConvolutionPass pass)
{
    MultiplyRate rate = multiply_rate(HALF_PRECISION_TFLOPS, convolution->weight->element_bytes,
                                      lowering->convolutions_use_tf32);
    lowering_launch(lowering, convolution_kernel(lowering->kernels, name, convolution, pass, rate));
}

bool lower_convolution(Lowering *lowering, const Call *call)
{
    const Tensor *output = call_result(call, 0), *bias = call_argument(call, "bias");
    Convolution convolution;
    if (!arrange(call, call_argument(call, "input"), call_argument(call, "weight"), output,
                 &convolution))
        return false;
    launch(lowering, call->name, &convolution,
           convolution.output == output ? CONVOLUTION_OUTPUT : CONVOLUTION_INPUT);
    if (bias) {
        StreamOperand operands[] = {stream_read(tensor_extent(bias)),
                                    stream_read(tensor_extent(output)),
                                    stream_write(tensor_extent(output))};
        lowering_launch(lowering, streaming_kernel(lowering->kernels, "convolution_bias", operands,
                                                   G_N_ELEMENTS(operands), 0));
    }
    return true;
}

bool lower_convolution_backward(Lowering *lowering, const Call *call)
{
    enum { OF_INPUT, OF_WEIGHT, OF_BIAS, GRADIENTS };
    const Tensor *input = call_argument(call, "input"), *weight = call_argument(call, "weight");
    const Tensor *incoming = call_argument(call, "grad_output"), *gradients[GRADIENTS] = {0};
    const json_t *wanted = json_object_get(call->options, "output_mask");
    for (size_t i = 0, results = 0; i < GRADIENTS; i++)
        if (json_is_true(json_array_get(wanted, i)))
            gradients[i] = call_result(call, results++);
    Convolution to_input, to_weight;
    if (!wanted || !incoming ||
        (gradients[OF_INPUT] && !arrange(call, gradients[OF_INPUT], weight, incoming, &to_input)) ||
        (gradients[OF_WEIGHT] && !arrange(call, input, gradients[OF_WEIGHT], incoming, &to_weight)))
        return false;
    if (gradients[OF_INPUT])
        launch(lowering, "convolution_backward_input", &to_input,
               to_input.output == incoming ? CONVOLUTION_INPUT : CONVOLUTION_OUTPUT);
    if (gradients[OF_WEIGHT])
        launch(lowering, "convolution_backward_weight", &to_weight, CONVOLUTION_WEIGHT);
    if (gradients[OF_BIAS]) {
        StreamOperand operands[] = {stream_read(tensor_extent(incoming)),
                                    stream_write(tensor_extent(gradients[OF_BIAS]))};
        lowering_launch(lowering, streaming_kernel(lowering->kernels, "convolution_backward_bias",
                                                   operands, G_N_ELEMENTS(operands), 0));
    }
    return true;
}

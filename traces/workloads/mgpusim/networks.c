/* The benchmarks made of layers: im2col, one convolution, and a training step of a whole network.
 */
#include "traces/workloads/mgpusim/layers.h"

enum { WINDOW = 3, PERMUTE_WORDS = 16, MOST_LAYERS = 40, DIGIT_SIDE = 28, VGG_STAGES = 5 };
enum { LENET, MINERVA, VGG16 };

typedef struct {
    uint64_t bytes, passes, channels, filters, network, image, batch;
} Options;

typedef struct {
    Layer layers[MOST_LAYERS];
    unsigned count;
} Network;

/* The image is as large as fits, when each of its pixels takes so many words in all. */
static Tensor add_image(Benchmark *benchmark, const Options *options, uint64_t words_per_pixel)
{
    uint64_t side = MAX(largest_side(options->bytes / FLOAT_BYTES / words_per_pixel, 2), 1);
    return tensor_input(benchmark, "image", shape_4d(1, options->channels, side + WINDOW - 1));
}

static bool build_im2col(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    Tensor image = add_image(&benchmark, options, options->channels * (1 + WINDOW * WINDOW));
    tensor_im2col(&benchmark, image, (Window){WINDOW, 0});
    return benchmark_repeat(&benchmark, options->passes, error);
}

static bool build_convolution(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    Tensor image =
        add_image(&benchmark, options,
                  options->channels * (2 + WINDOW * WINDOW) + options->filters * PERMUTE_WORDS);
    Layer layer = {.kind = LAYER_CONVOLUTION, .outputs = options->filters, .window = {WINDOW, 0}};
    layer_forward(&benchmark, &layer, image);
    return benchmark_repeat(&benchmark, options->passes, error);
}

static void add_layer(Network *network, LayerKind kind, uint64_t outputs, Window window)
{
    network->layers[network->count++] = (Layer){.kind = kind, .outputs = outputs, .window = window};
    if (kind == LAYER_CONVOLUTION || kind == LAYER_DENSE)
        network->layers[network->count++] = (Layer){.kind = LAYER_RELU};
}

static Network network_named(uint64_t name)
{
    static const uint64_t widths[][5] = {
        [LENET] = {120, 84, 10}, [MINERVA] = {256, 100, 100, 10}, [VGG16] = {2048, 200}};
    static const uint64_t vgg_channels[VGG_STAGES] = {64, 128, 256, 512, 512};
    Network network = {0};
    for (int stage = 0; name == LENET && stage < 2; stage++) {
        add_layer(&network, LAYER_CONVOLUTION, stage ? 16 : 6, (Window){5, stage ? 0 : 2});
        add_layer(&network, LAYER_MEAN_POOL, 0, (Window){0});
    }
    for (int stage = 0; name == VGG16 && stage < VGG_STAGES; stage++) {
        for (int i = !stage; i < 3; i++)
            add_layer(&network, LAYER_CONVOLUTION, vgg_channels[stage], (Window){WINDOW, 1});
        add_layer(&network, LAYER_MAX_POOL, 0, (Window){0});
    }
    for (const uint64_t *width = widths[name]; *width; width++)
        add_layer(&network, LAYER_DENSE, *width, (Window){0});
    network.count--; /* The last layer has no ReLU. */
    return network;
}

static void queue_step(Benchmark *benchmark, const Options *options, uint64_t batch)
{
    Network network = network_named(options->network);
    Tensor flow = tensor_input(benchmark, "batch",
                               options->network == VGG16 ? shape_4d(batch, 3, options->image)
                                                         : shape_4d(batch, 1, DIGIT_SIDE));
    for (unsigned i = 0; i < network.count; i++)
        flow = layer_forward(benchmark, &network.layers[i], flow);
    Tensor powers = tensor_map(benchmark, "exp", flow.shape, &flow, 1);
    Tensor shares[] = {powers, tensor_sum(benchmark, powers, 1)};
    flow = tensor_map(benchmark, "divide", flow.shape, shares, 2);
    flow = tensor_map(benchmark, "loss_back", flow.shape, &flow, 1);
    for (unsigned i = network.count; i--;)
        flow = layer_backward(benchmark, &network.layers[i], flow, !i);
}

static uint64_t step_bytes(const Options *options, uint64_t batch)
{
    g_autoptr(Trace) trial = trace_new("trial", "generator");
    g_auto(Benchmark) benchmark = benchmark_begin(trial);
    queue_step(&benchmark, options, batch);
    uint64_t bytes = 0;
    for (guint i = 0; i < trial->items->len; i++)
        bytes += trace_at(trial, i)->kind == ITEM_ALLOC ? trace_at(trial, i)->range.bytes : 0;
    return bytes;
}

static uint64_t batch_that_fits(const Options *options)
{
    const uint64_t more = 64;
    uint64_t first_bytes = step_bytes(options, 1);
    uint64_t sample_bytes = (step_bytes(options, 1 + more) - first_bytes) / more;
    return 1 + (options->bytes - MIN(options->bytes, first_bytes)) / MAX(sample_bytes, 1);
}

static bool build_network(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    if (options->image % (1U << VGG_STAGES))
        return fail_input(error, "image must be a multiple of %u", 1U << VGG_STAGES);
    g_auto(Benchmark) benchmark = benchmark_begin(trace);
    queue_step(&benchmark, options,
               options->batch == SETTING_AUTO ? batch_that_fits(options) : options->batch);
    return benchmark_repeat(&benchmark, options->passes, error);
}

#define IMAGE_PARAMETERS                                                                           \
    FOOTPRINT_PARAMETER(Options, "2MiB"), PASSES_PARAMETER(Options, "1", "Repetitions"),           \
        SETTING_COUNT(Options, channels, "channels", "3", 1, 4096, "Of the image")

static const Setting im2col_parameters[] = {IMAGE_PARAMETERS, {0}};

static const Setting convolution_parameters[] = {
    IMAGE_PARAMETERS,
    SETTING_COUNT(Options, filters, "filters", "3", 1, 4096, "Channels of the result"),
    {0},
};

static const char *const network_names[] = {"lenet", "minerva", "vgg16", NULL};

static const Setting network_parameters[] = {
    FOOTPRINT_PARAMETER(Options, "8MiB"),
    PASSES_PARAMETER(Options, "1", "Training steps, over the same arrays"),
    SETTING_CHOICE(network_names, Options, network, "network", "lenet", "The layers"),
    SETTING_QUANTITY(UNIT_COUNT, SETTING_MAY_BE_AUTO, Options, batch, "batch", "auto", 1, 65536,
                     "Images in a step; auto is as many as fit in bytes, and at least one"),
    SETTING_COUNT(Options, image, "image", "224", 32, 512, "Side of vgg16's images"),
    {0},
};

const Workload im2col_workload = {"im2col", "MGPUSim's I2C: unrolls an image's 3 x 3 windows",
                                  im2col_parameters, sizeof(Options), build_im2col};
const Workload conv2d_workload = {"conv2d",
                                  "MGPUSim's C2D: a convolution layer forward, in seven launches",
                                  convolution_parameters, sizeof(Options), build_convolution};
const Workload convnet_workload = {"convnet",
                                   "MGPUSim's LeNet, Minerva or VGG16: a step of training",
                                   network_parameters, sizeof(Options), build_network};

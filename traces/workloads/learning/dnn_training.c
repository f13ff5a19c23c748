/* Trains a stack of square dense layers with Adam, all in 16-bit numbers. The backward pass rereads
 * the weights and activations in reverse order. Several GPUs each train a replica on a batch of
 * their own, and all-reduce the gradients. */
#include "traces/workloads/learning/dense_layer.h"
#include "traces/workloads/toolkit/elementwise.h"
#include "traces/workloads/toolkit/ring.h"

enum { PRODUCTS_PER_LAYER = 3, OPTIMISER_ARRAYS = 7 };

typedef struct {
    uint64_t bytes, layers, batch, gpus, passes;
} Options;

typedef struct {
    Queue queue;
    uint64_t layers, batch, width;
    AddressRange weights, gradients, momentum, variance, input, activations, errors;
} Replica;

static Replica add_replica(Program *program, const Options *options, uint64_t width, uint64_t gpu)
{
    /* A lone replica names no GPU, so that it can still be spread over several. */
    Replica replica = {.queue = {options->gpus > 1 ? (int)gpu : NO_GPU, 0},
                       .layers = options->layers,
                       .batch = options->batch,
                       .width = width};
    uint64_t weight_bytes = options->layers * width * width * HALF_BYTES;
    uint64_t batch_bytes = options->batch * width * HALF_BYTES;
    replica.weights = program_allocate_numbered(program, "weights", gpu, weight_bytes);
    replica.gradients = program_allocate_numbered(program, "gradients", gpu, weight_bytes);
    replica.momentum = program_allocate_numbered(program, "momentum", gpu, weight_bytes);
    replica.variance = program_allocate_numbered(program, "variance", gpu, weight_bytes);
    replica.input = program_allocate_numbered(program, "input", gpu, batch_bytes);
    replica.activations =
        program_allocate_numbered(program, "activations", gpu, options->layers * batch_bytes);
    replica.errors = program_allocate_numbered(program, "errors", gpu, 2 * batch_bytes);
    program_host_write(program, replica.weights);
    return replica;
}

/* What goes into `layer`; one past the last, what comes out of the network. */
static uint64_t activation(const Replica *replica, uint64_t layer)
{
    return layer ? replica->activations.address + (layer - 1) * replica->input.bytes
                 : replica->input.address;
}

static uint64_t error_of_activation(const Replica *replica, uint64_t layer)
{
    return replica->errors.address + layer % 2 * replica->input.bytes;
}

static void add_gradients(Program *program, const Replica *replica)
{
    uint64_t batch = replica->batch, width = replica->width,
             layer_bytes = width * width * HALF_BYTES;
    for (uint64_t layer = 0; layer < replica->layers; layer++) {
        Operand weights = {replica->weights.address + layer * layer_bytes, false};
        DenseLayer forward = {activation(replica, layer + 1),
                              {activation(replica, layer), false},
                              weights,
                              batch,
                              width,
                              width};
        program_enqueue(program, replica->queue, dense_layer_kernel(program, "forward", forward));
    }
    Elementwise loss = {.bytes = replica->input.bytes,
                        .reads = {activation(replica, replica->layers)},
                        .writes = {error_of_activation(replica, replica->layers)}};
    program_enqueue(program, replica->queue, elementwise_kernel(program, "loss", loss));
    for (uint64_t layer = replica->layers; layer-- > 0;) {
        uint64_t errors = error_of_activation(replica, layer + 1);
        DenseLayer gradient = {replica->gradients.address + layer * layer_bytes,
                               {errors, true},
                               {activation(replica, layer), true},
                               width,
                               width,
                               batch};
        program_enqueue(program, replica->queue, dense_layer_kernel(program, "gradient", gradient));
        Operand weights = {replica->weights.address + layer * layer_bytes, true};
        DenseLayer backward = {
            error_of_activation(replica, layer), {errors, false}, weights, batch, width, width};
        if (layer)
            program_enqueue(program, replica->queue,
                            dense_layer_kernel(program, "backward", backward));
    }
}

static void add_update(Program *program, const Replica *replica)
{
    uint64_t weights = replica->weights.address, momentum = replica->momentum.address,
             variance = replica->variance.address;
    Elementwise adam = {.bytes = replica->weights.bytes,
                        .reads = {weights, replica->gradients.address, momentum, variance},
                        .writes = {weights, momentum, variance}};
    program_enqueue(program, replica->queue, elementwise_kernel(program, "update", adam));
}

static bool check_size(const Options *options, uint64_t width, GError **error)
{
    if (options->layers * options->batch * width * HALF_BYTES > LARGEST_ARRAY_BYTES)
        return fail_input(error, "the activations are larger than the limit of 2 TiB");
    double passes = (double)options->passes, gpus = (double)options->gpus;
    double accesses =
        PRODUCTS_PER_LAYER * dense_layer_accesses(options->layers * width * width, options->batch) +
        OPTIMISER_ARRAYS * (double)options->bytes / VECTOR_ACCESS_BYTES;
    double launches = (double)(PRODUCTS_PER_LAYER * options->layers + 1);
    return program_check_size(passes *
                                  (gpus * accesses + ring_accesses(options->bytes, options->gpus)),
                              passes * (gpus * launches + ring_launches(options->gpus)), error);
}

static bool build(Trace *trace, const void *data, GError **error)
{
    const Options *options = data;
    uint64_t width = 0, gpus = options->gpus;
    if (!dense_layer_width(options->bytes, options->layers, &width, error) ||
        !check_size(options, width, error))
        return false;
    Program program = program_begin(trace);
    Replica replicas[TRACE_MOST_GPUS];
    AddressRange gradients[TRACE_MOST_GPUS];
    for (uint64_t gpu = 0; gpu < gpus; gpu++) {
        replicas[gpu] = add_replica(&program, options, width, gpu);
        gradients[gpu] = replicas[gpu].gradients;
    }
    for (uint64_t pass = 0; pass < options->passes; pass++) {
        for (uint64_t gpu = 0; gpu < gpus; gpu++)
            program_host_write(&program, replicas[gpu].input);
        for (uint64_t gpu = 0; gpu < gpus; gpu++)
            add_gradients(&program, &replicas[gpu]);
        ring_all_reduce(&program, gradients, gpus);
        for (uint64_t gpu = 0; gpu < gpus; gpu++)
            add_update(&program, &replicas[gpu]);
    }
    return true;
}

static const Setting parameters[] = {
    BYTES_PARAMETER(Options, "16MiB",
                    "Size of the 16-bit weights, rounded down to 2 x layers x width^2 for a width "
                    "that is a multiple of 64"),
    SETTING_COUNT(Options, layers, "layers", "8", 1, 4096, "Dense layers"),
    SETTING_COUNT(Options, batch, "batch", "256", 1, 1 << 24, "Samples per step on each GPU"),
    GPUS_PARAMETER(Options, "1", "Data-parallel replicas, each on its own GPU"),
    PASSES_PARAMETER(Options, "2", "Training steps, each with a new batch from the CPU"),
    {0},
};

const Workload dnn_training_workload = {
    "dnn-training", "Trains a network of dense layers: forward, backward, all-reduce and update",
    parameters, sizeof(Options), build};

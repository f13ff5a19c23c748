#include "traces/tensors/kernels/kernel_set.h"

#include "sim/random.h"
#include "traces/workloads/toolkit/arithmetic.h"

#include <string.h>

typedef struct {
    WarpProgram program;
    size_t argument_bytes;
    const void *arguments;
} BodyKey;

static guint hash_key(const void *data)
{
    const BodyKey *key = data;
    uint64_t hash = 0, word = 0;
    for (size_t at = 0; at < key->argument_bytes; at += sizeof word) {
        memcpy(&word, (const char *)key->arguments + at, sizeof word);
        hash = (hash << 7 | hash >> 57) * 5 + word;
    }
    return (guint)hash_mix(hash);
}

static gboolean keys_are_equal(const void *a, const void *b)
{
    const BodyKey *left = a, *right = b;
    return left->program == right->program && left->argument_bytes == right->argument_bytes &&
           !memcmp(left->arguments, right->arguments, left->argument_bytes);
}

KernelSet kernel_set_new(Trace *trace)
{
    return (KernelSet){trace, g_hash_table_new_full(hash_key, keys_are_equal, g_free, NULL), 0};
}

void kernel_set_clear(KernelSet *kernels)
{
    g_hash_table_unref(kernels->bodies);
}

TraceItem kernel_set_launch(KernelSet *kernels, const char *name, Launch shape, WarpProgram program,
                            const void *arguments, size_t argument_bytes)
{
    BodyKey key = {program, argument_bytes, arguments};
    KernelBody *body = g_hash_table_lookup(kernels->bodies, &key);
    if (!body) {
        body = generated_body_new(kernels->trace, &shape, program, arguments, argument_bytes);
        key.arguments = generated_body_arguments(body);
        g_hash_table_insert(kernels->bodies, g_memdup2(&key, sizeof key), body);
    }
    TraceItem item = trace_item(ITEM_KERNEL);
    item.name = name;
    item.launch = shape;
    item.launch.body = body;
    return item;
}

MultiplyRate multiply_rate(double half_precision_tflops, uint64_t element_bytes, bool uses_tf32)
{
    if (element_bytes < FLOAT_BYTES || (element_bytes == FLOAT_BYTES && uses_tf32))
        return (MultiplyRate){half_precision_tflops * 2 / (double)element_bytes, true};
    return (MultiplyRate){half_precision_tflops / 16, false};
}

double multiply_ns(const Launch *shape, MultiplyRate rate, double multiply_adds)
{
    double multiply_adds_per_sm_ns = rate.tflops * 1000 / 2 / REFERENCE_SMS;
    return multiply_adds * (double)resident_ctas(shape) / multiply_adds_per_sm_ns;
}

Launch shape_of_ctas(uint64_t ctas, uint32_t warps, uint32_t registers)
{
    Launch shape = shape_of_warps(ctas * WARPS_PER_CTA, registers);
    shape.block[0] = warps * WARP_LANES;
    return shape;
}

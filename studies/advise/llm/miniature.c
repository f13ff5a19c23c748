#include "studies/advise/llm/miniature.h"

#include "models/result/regime.h"
#include "sim/io/json_path.h"
#include "traces/tensors/kernels/product.h"
#include "traces/trace_file.h"

#include <math.h>
#include <string.h>

/* Bytes that kernels load. In a second, one core replays about 10^10 of them in detail, and some
 * five times as many from summaries. */
#define USUAL_WORK_BYTES 40e9
#define MOST_WORK_BYTES 600e9
#define GAIN_OF_SUMMARIES 5

/* A tiled product loads its weights again for about this many tokens, its other operand counted. */
#define TOKENS_PER_LOAD 200.0
#define QUERIES_PER_LOAD 128.0

/* About the most of a layer's weights that one kernel reads. */
#define LARGEST_SHARE_OF_LAYER 0.6

#define SETTLED_WITHIN 0.05

enum { MOST_TRIES = 3, ERRATIC_PASSES = 12 };

typedef struct {
    uint64_t slices;
    uint64_t passes; /* of one token: those that are timed, or those that warm the prefill up */
} Size;

static double share_of_experts(const Serving *serving, uint64_t tokens)
{
    const Transformer *model = &serving->outline.model;
    return model->experts
               ? (double)experts_in_use(model->experts, model->experts_per_token, tokens) /
                     (double)model->experts
               : 1;
}

/* Paged memory is warm once every expert has probably been used. */
static uint64_t first_passes(const Serving *serving, const Miniature *miniature)
{
    bool is_decode = miniature->phase == PHASE_DECODE;
    if (!methods[miniature->method].is_paged)
        return is_decode ? 2 + methods[miniature->method].buffers : 1;
    double share = share_of_experts(serving, serving->outline.options.batch);
    uint64_t passes = (uint64_t)ceil((is_decode ? 4 : 2) * (share < 1 ? 2 / share : 1));
    return MAX(passes, miniature->is_erratic ? ERRATIC_PASSES : 0);
}

static double work_bytes(const Serving *serving, const Miniature *miniature)
{
    const LlmOptions *options = &serving->outline.options;
    const GpuNeeds *needs = &serving->outline.needs;
    const Transformer *model = &serving->outline.model;
    double weight_bytes = (double)needs->layer_weight_bytes * (double)options->microbatches;
    double cache_bytes = (double)needs->layer_cache_bytes;
    double bytes = (double)first_passes(serving, miniature) *
                   (weight_bytes * share_of_experts(serving, options->batch) + cache_bytes);
    if (miniature->phase == PHASE_PREFILL) {
        double loads = (double)(options->batch * options->prompt) / TOKENS_PER_LOAD *
                       share_of_experts(serving, 1) / (double)options->microbatches;
        bytes += weight_bytes *
                     fmax(loads, (double)divide_up(options->prompt, chunk_positions(options))) +
                 cache_bytes * (double)model->heads / (double)model->key_heads *
                     (double)options->prompt / QUERIES_PER_LOAD / 2;
    }
    return bytes * (double)(miniature->layers * options->gpus) / (double)options->slices /
           (serving->fidelity == FIDELITY_FAST ? GAIN_OF_SUMMARIES : 1);
}

/* The fewest that bring the work down. Each keeps whole key heads, which would otherwise be copied.
 */
static uint64_t choose_slices(const Serving *serving, const Miniature *miniature)
{
    uint64_t key_heads = serving->outline.deployment.shard.key_heads, slices = 1;
    double bytes = miniature->is_erratic ? 0 : work_bytes(serving, miniature);
    for (uint64_t more = 2; more <= key_heads && bytes / (double)slices > USUAL_WORK_BYTES; more++)
        if (key_heads % more == 0)
            slices = more;
    return slices;
}

bool miniature_is_affordable(const Serving *serving, const Miniature *miniature)
{
    return miniature->is_erratic ||
           work_bytes(serving, miniature) / (double)choose_slices(serving, miniature) <=
               MOST_WORK_BYTES;
}

/* Of two values for one parameter, the later counts. Tokens are timed halfway through the answer.
 */
static char *specification_of(const Serving *serving, const Miniature *miniature, Size size)
{
    const LlmOptions *options = &serving->outline.options;
    const Transformer *shard = &serving->outline.deployment.shard;
    g_autofree char *places = fit_parameters(&miniature->fit, miniature->method);
    GString *text = g_string_new(serving->specification);
    g_string_append_printf(text, ",%s,layers=%" PRIu64 ",slices=%" PRIu64, places,
                           miniature->layers * options->stages, size.slices * options->slices);
    uint64_t positions = options->prompt + options->tokens;
    if (miniature->phase == PHASE_PREFILL)
        g_string_append_printf(text, ",tokens=0,warmup=%" PRIu64, MIN(size.passes, 1000));
    else
        g_string_append_printf(text, ",prefill=off,warmup=0,prompt=%" PRIu64 ",tokens=%" PRIu64,
                               MIN(options->prompt + options->tokens / 2,
                                   positions > size.passes ? positions - size.passes : 1),
                               size.passes);
    /* The full model evicts its activations once in many layers, and a short one would in each. */
    g_string_append(text, ",activation_memory=device");
    /* A warm server has touched its cache already. */
    if (serving_fits(serving))
        g_string_append(text, ",table_memory=device,cache_memory=device");
    if (miniature->is_short_of_memory)
        g_string_append_printf(
            text, ",vocabulary=%" PRIu64,
            divide_up(MIN(options->vocabulary, serving->outline.model.vocabulary) *
                          miniature->layers * options->stages,
                      MAX(shard->layers, miniature->layers * options->stages)));
    return g_string_free(text, FALSE);
}

/* The same share of the paged memory fits. But a sweep that overflows by less than a kernel reads
 * at once stops thrashing, so the overflow is kept from shrinking that far. */
static uint64_t memory_bytes_for(const Serving *serving, const Miniature *miniature,
                                 const GpuNeeds *small)
{
    const GpuNeeds *full = &serving->outline.needs;
    if (!miniature->is_short_of_memory)
        return 2 * needed_bytes(small) + 2 * small->layer_weight_bytes;
    double full_bytes = (double)(needed_bytes(full) - full->activation_bytes);
    double small_bytes = (double)(needed_bytes(small) - small->activation_bytes);
    double full_overflow = (double)(needed_bytes(full) - serving->gpu_bytes);
    double overflow = full_overflow * small_bytes / full_bytes;
    bool evicts = miniature->method != METHOD_MALLOC || !serving->is_coherent;
    if (evicts && !serving->outline.model.experts)
        overflow = fmax(overflow, fmin(full_overflow / (double)full->layer_weight_bytes, 0.5) *
                                      (double)small->layer_weight_bytes);
    return small->activation_bytes + MAX(UMSIM_BLOCK_BYTES, (uint64_t)(small_bytes - overflow));
}

/* A GPU's cache of the host's translations shrinks with the weights, or it would hold them all. It
 * still covers what one kernel reads again. */
static uint64_t ats_entries_for(const Serving *serving, const GpuNeeds *small)
{
    const GpuNeeds *full = &serving->outline.needs;
    double layers = (double)serving->ats_reach_bytes / (double)full->layer_weight_bytes;
    double kept = fmax(layers * (double)small->layers / (double)full->layers,
                       fmin(layers, LARGEST_SHARE_OF_LAYER));
    return (uint64_t)ceil(kept * (double)small->layer_weight_bytes /
                          (double)serving->host_page_bytes);
}

static json_t *replay(const Serving *serving, const Miniature *miniature, Size size, GError **error)
{
    g_autofree char *specification = specification_of(serving, miniature, size);
    g_autoptr(Trace) trace = trace_open(specification, false, error);
    LlmOutline small;
    if (!trace || !llm_outline(specification, trace, &small, error))
        return NULL;
    g_autofree char *memory =
        g_strdup_printf("%" PRIu64, memory_bytes_for(serving, miniature, &small.needs));
    g_autoptr(Config) config = config_copy(serving->config);
    config_resolve(config, "run.oversub", SETTING_AUTO);
    config_resolve(config, "run.pressure", SETTING_AUTO);
    config_resolve(config, "run.skip_repeats", false);
    config_use_fidelity(config, serving->fidelity);
    config_resolve(config, "host.memory", SETTING_AUTO);
    config_resolve(config, "tlb.ats_entries", ats_entries_for(serving, &small.needs));
    config_resolve_text(config, "gpu.memories", "auto");
    config_resolve_text(config, "gpu.memory", memory);
    return replay_once(trace, g_steal_pointer(&config), &serving->options, error);
}

/* When the model was loaded, and then when each pass ended. */
static GArray *ends_of_passes(const json_t *result, uint64_t warm_passes, uint64_t microbatches)
{
    GArray *ends = g_array_new(FALSE, FALSE, sizeof(double));
    double end_ns = json_number_at(result, "marks.0.time_ns");
    g_array_append_val(ends, end_ns);
    const json_t *kernels = json_at(result, "kernels");
    for (size_t i = 0, samples = 0; i < json_array_size(kernels); i++) {
        const json_t *kernel = json_array_get(kernels, i);
        if (strcmp(json_text_at(kernel, "name"), LLM_SAMPLING_KERNEL) != 0)
            continue;
        end_ns = json_number_at(kernel, "start_ns") + json_number_at(kernel, "time_ns");
        if (++samples % microbatches == 0 && samples > warm_passes * microbatches)
            g_array_append_val(ends, end_ns);
    }
    return ends;
}

static double mean_between(const GArray *ends, guint first, guint last)
{
    return (g_array_index(ends, double, last) - g_array_index(ends, double, first)) /
           (last - first);
}

/* The later half of the passes counts, if its own two halves agree. */
static PassTime time_of(const GArray *ends)
{
    guint last = ends->len - 1, first = last / 2, middle = (first + last) / 2;
    double ns = mean_between(ends, first, last);
    return (PassTime){
        ns, middle > first && fabs(mean_between(ends, first, middle) - ns) > SETTLED_WITHIN * ns,
        NULL};
}

bool miniature_replay(const Serving *serving, const Miniature *miniature, PassTime *time,
                      json_t *warnings, GError **error)
{
    Size size = {choose_slices(serving, miniature), first_passes(serving, miniature)};
    for (unsigned tries = 1;; tries++, size.passes *= 2) {
        g_autoptr(json_t) result = replay(serving, miniature, size, error);
        if (!result)
            return false;
        g_autoptr(GArray) ends =
            ends_of_passes(result, miniature->phase == PHASE_PREFILL ? MIN(size.passes, 1000) : 0,
                           serving->outline.options.microbatches);
        *time = time_of(ends);
        time->ns *= (double)size.slices;
        time->regime = regime_of_result(result);
        if (!time->is_unsettled || miniature->is_erratic || tries == MOST_TRIES) {
            json_array_extend(warnings, json_at(result, "warnings"));
            return true;
        }
    }
}

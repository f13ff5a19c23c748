/* A pass costs a sum over its layers, and a rest for the embedding and the head. Where the program
 * places each layer, a layer of each kind is timed. Where the driver does, a few layers are timed
 * in a memory that they overflow as the whole model does. */
#include "studies/advise/llm/scaling.h"

#include "models/replay/batch.h"

#include <math.h>

/* A shrunk memory holds a layer and a fifth, so that no kernel evicts its own weights. */
#define LEAST_LAYERS_IN_MEMORY 1.2

/* Where access counters bring evicted pages back, a long sweep outruns the driver, and a short one
 * does not: on a GH200, 20 GB take twice as long for each byte as 140. So this much is kept. */
#define BYTES_KEPT_WITH_COUNTERS 150e9

enum { LEAST_PAGED_LAYERS = 3 };

typedef struct {
    Miniature miniature;
    PassTime time;
    json_t *warnings;
} Job;

/* The formulas run twice: first to list the miniatures that they need, and then with the times. */
typedef struct {
    const Serving *serving;
    GArray *jobs;
} Bench;

static bool are_alike(const Miniature *a, const Miniature *b)
{
    return a->method == b->method && a->phase == b->phase && a->layers == b->layers &&
           a->fit.cache_is_on_host == b->fit.cache_is_on_host &&
           a->is_short_of_memory == b->is_short_of_memory;
}

/* Not a number until it has been replayed, or if it cannot be afforded. */
static PassTime time_of(const Bench *bench, Miniature miniature)
{
    for (guint i = 0; i < bench->jobs->len; i++)
        if (are_alike(&g_array_index(bench->jobs, Job, i).miniature, &miniature))
            return g_array_index(bench->jobs, Job, i).time;
    Job job = {miniature, {.ns = (double)NAN}, NULL};
    if (miniature_is_affordable(bench->serving, &miniature))
        g_array_append_val(bench->jobs, job);
    return job.time;
}

static double ns_of(const Bench *bench, Method method, Fit fit, Phase phase, uint64_t layers)
{
    return time_of(bench, (Miniature){method, fit, phase, .layers = layers}).ns;
}

static double layers_on_each_gpu(const Serving *serving, uint64_t layers)
{
    return (double)layers / (double)serving->outline.options.stages;
}

/* The head takes only each sequence's last position, so the prefill's rest is a token's. */
static double rest_ns(const Bench *bench, Fit fit)
{
    double one_ns = ns_of(bench, METHOD_DEVICE, fit, PHASE_DECODE, 1);
    if (bench->serving->outline.deployment.shard.layers <
        2 * bench->serving->outline.options.stages)
        return 0;
    return 2 * one_ns - ns_of(bench, METHOD_DEVICE, fit, PHASE_DECODE, 2);
}

static PassTime time_in_place(const Bench *bench, Method method, Fit fit, Phase phase)
{
    const Serving *serving = bench->serving;
    uint64_t other_layers = serving->outline.deployment.shard.layers - fit.gpu_layers;
    PassTime time =
        time_of(bench, (Miniature){other_layers ? method : METHOD_DEVICE, fit, phase, .layers = 1});
    double rest = rest_ns(bench, fit);
    time.ns = rest + layers_on_each_gpu(serving, other_layers) * (time.ns - rest);
    if (fit.gpu_layers)
        time.ns += layers_on_each_gpu(serving, fit.gpu_layers) *
                   (ns_of(bench, METHOD_DEVICE, fit, phase, 1) - rest);
    return time;
}

/* The copies or the kernels set the pace. A pass starts with its buffers full, so the copies' time
 * is a line through two sizes. */
static PassTime time_offloaded(const Bench *bench, Fit fit, Phase phase)
{
    const Serving *serving = bench->serving;
    uint64_t layers = serving->outline.deployment.shard.layers;
    Fit all_on_gpu = fit;
    all_on_gpu.gpu_layers = layers;
    PassTime kernels = time_in_place(bench, METHOD_DEVICE, all_on_gpu, phase);
    if (fit.gpu_layers == layers)
        return kernels;
    uint64_t more =
        MIN(methods[METHOD_OFFLOAD].buffers + 2, layers / serving->outline.options.stages);
    PassTime copies = time_of(bench, (Miniature){METHOD_OFFLOAD, fit, phase, .layers = more});
    if (more > 1)
        copies.ns += (layers_on_each_gpu(serving, layers - fit.gpu_layers) - (double)more) *
                     (copies.ns - ns_of(bench, METHOD_OFFLOAD, fit, phase, more - 1));
    return kernels.ns > copies.ns || isnan(kernels.ns) ? kernels : copies;
}

static PassTime time_paged(const Bench *bench, Method method, Fit fit, Phase phase)
{
    const Serving *serving = bench->serving;
    const GpuNeeds *needs = &serving->outline.needs;
    uint64_t all_layers = serving->outline.deployment.shard.layers;
    double share = (double)(serving->gpu_bytes - needs->activation_bytes) /
                   (double)(needed_bytes(needs) - needs->activation_bytes);
    double wanted = fmax(LEAST_PAGED_LAYERS, ceil(LEAST_LAYERS_IN_MEMORY / share));
    bool is_erratic =
        method == METHOD_MANAGED && phase == PHASE_DECODE && serving->has_access_counters;
    if (is_erratic)
        wanted =
            fmax(wanted, floor(BYTES_KEPT_WITH_COUNTERS / (double)serving->outline.options.gpus /
                               (double)(needs->layer_weight_bytes + needs->layer_cache_bytes)));
    uint64_t layers = (uint64_t)fmin(wanted, floor(layers_on_each_gpu(serving, all_layers)));
    PassTime time = time_of(bench, (Miniature){method, fit, phase, layers, true, is_erratic});
    time.ns *= layers_on_each_gpu(serving, all_layers) / (double)layers;
    return time;
}

static PassTime time_of_method(const Bench *bench, Method method, Fit fit, Phase phase)
{
    const LlmOptions *options = &bench->serving->outline.options;
    if (fit.problem || !(phase == PHASE_PREFILL ? options->prefill : options->tokens))
        return (PassTime){0};
    PassTime time = method == METHOD_OFFLOAD ? time_offloaded(bench, fit, phase)
                    : methods[method].is_paged && !serving_fits(bench->serving)
                        ? time_paged(bench, method, fit, phase)
                        : time_in_place(bench, method, fit, phase);
    return isnan(time.ns) ? (PassTime){0} : time;
}

static void apply_formulas(const Bench *bench, Estimate estimates[METHODS])
{
    for (Method method = 0; method <= METHOD_OFFLOAD; method++) {
        estimates[method].fit = serving_fit(bench->serving, method);
        for (Phase phase = 0; phase <= PHASE_DECODE; phase++)
            estimates[method].times[phase] =
                time_of_method(bench, method, estimates[method].fit, phase);
    }
}

static bool run_job(void *user, size_t index, GError **error)
{
    const Bench *bench = user;
    Job *job = &g_array_index(bench->jobs, Job, index);
    job->warnings = json_array();
    return miniature_replay(bench->serving, &job->miniature, &job->time, job->warnings, error);
}

bool estimate_methods(const Serving *serving, Estimate estimates[METHODS], json_t *warnings,
                      size_t *replays, GError **error)
{
    g_autoptr(GArray) jobs = g_array_new(FALSE, FALSE, sizeof(Job));
    Bench bench = {serving, jobs};
    apply_formulas(&bench, estimates);
    bool have_run = batch_run(&(Batch){jobs->len, run_job, .user = &bench}, error);
    for (guint i = 0; i < jobs->len; i++) {
        g_autoptr(json_t) own = g_array_index(jobs, Job, i).warnings;
        json_array_extend(warnings, own);
    }
    *replays += jobs->len;
    apply_formulas(&bench, estimates);
    return have_run;
}

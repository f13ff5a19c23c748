#include "studies/advise/llm/fit.h"

#include "models/analytic/profile/analysis.h"
#include "models/setup/memory_size.h"
#include "traces/trace_file.h"

/* Left free beside what is placed by hand, for libraries' workspaces and the allocator's waste. */
enum { HEADROOM_DIVISOR = 32 };

uint64_t needed_bytes(const GpuNeeds *needs)
{
    return needs->layers * (needs->layer_weight_bytes + needs->layer_cache_bytes) +
           needs->table_bytes + needs->activation_bytes;
}

static bool check_run(const Serving *serving, const AnalyticTarget *target, GError **error)
{
    if (target->gpus != serving->outline.options.gpus || target->spread)
        return fail_input(error, "to advise on several GPUs, give the generator gpus=N, and leave "
                                 "out --gpus and --spread");
    return g_str_equal(config_text(serving->config, "run.warmup"), "0") ||
           fail_input(error, "advice on gen:llm is for a warm server already; leave out --warmup");
}

bool serving_survey(Serving *serving, GError **error)
{
    const LlmOptions *options = &serving->outline.options;
    g_autofree char *smallest =
        g_strdup_printf("%s,layers=%" PRIu64 ",prefill=off,prompt=1,tokens=1,warmup=0",
                        serving->specification, options->stages);
    g_autoptr(Trace) trace = trace_open(smallest, false, error);
    if (!trace)
        return false;
    Config *config = config_copy(serving->config);
    config_resolve(config, "run.oversub", SETTING_AUTO);
    config_resolve(config, "run.pressure", SETTING_AUTO);
    g_autoptr(Replay) replay = replay_new(trace, config, &serving->options, error);
    if (!replay)
        return false;
    AnalyticTarget target = target_of_replay(replay);
    uint64_t ratio = memory_size_ratio(serving->config);
    uint64_t socket_bytes = target.hardware->host.memory_bytes;
    serving->gpu_bytes = UINT64_MAX;
    for (uint64_t gpu = 0; gpu < options->gpus; gpu++)
        serving->gpu_bytes = MIN(serving->gpu_bytes, target.hardware->gpu.memory_bytes_of[gpu]);
    if (ratio)
        serving->gpu_bytes =
            (uint64_t)((double)needed_bytes(&serving->outline.needs) * MILLIONTHS / (double)ratio);
    serving->host_bytes =
        socket_bytes == SETTING_AUTO ? UINT64_MAX : socket_bytes * target.topology->socket_count;
    serving->host_page_bytes = target.hardware->host.page_bytes;
    serving->ats_reach_bytes = target.hardware->tlb.ats_entries * serving->host_page_bytes;
    double token_accesses = (double)needed_bytes(&serving->outline.needs) / VECTOR_ACCESS_BYTES;
    serving->fidelity = fidelity_plan(serving->config, token_accesses).search;
    serving->has_access_counters =
        g_str_equal(config_text(serving->config, "access_counters.enabled"), "on");
    serving->is_coherent = has_native_atomics(target.topology, UMSIM_GPU(0), UMSIM_CPU);
    return check_run(serving, &target, error);
}

bool serving_fits(const Serving *serving)
{
    return needed_bytes(&serving->outline.needs) <= serving->gpu_bytes;
}

static Fit fit_by_hand(const Serving *serving, unsigned buffers)
{
    const GpuNeeds *needs = &serving->outline.needs;
    const Deployment *deployment = &serving->outline.deployment;
    uint64_t layers = deployment->shard.layers;
    uint64_t usable_bytes = serving->gpu_bytes - serving->gpu_bytes / HEADROOM_DIVISOR;
    uint64_t fixed_bytes =
        needs->table_bytes + needs->activation_bytes + buffers * needs->layer_weight_bytes;
    uint64_t cache_bytes = needs->layers * needs->layer_cache_bytes;
    if (fixed_bytes > usable_bytes)
        return (Fit){.problem = buffers ? "the activations, tables and two layers do not fit"
                                        : "the activations and tables do not fit"};
    Fit fit = {.cache_is_on_host = fixed_bytes + cache_bytes > usable_bytes};
    uint64_t room_bytes = usable_bytes - fixed_bytes - (fit.cache_is_on_host ? 0 : cache_bytes);
    fit.gpu_layers =
        MIN(needs->layers, room_bytes / needs->layer_weight_bytes) * layers / needs->layers;
    fit.host_bytes =
        deployment->ranks * ((layers - fit.gpu_layers) * needs->layer_weight_bytes +
                             (fit.cache_is_on_host ? layers * needs->layer_cache_bytes : 0));
    return fit;
}

/* The CPU loads the weights, and managed memory keeps what it took for them. On a coherent machine,
 * GPU memory is system memory too. */
static Fit fit_paged(const Serving *serving, Method method)
{
    const GpuNeeds *needs = &serving->outline.needs;
    uint64_t paged_bytes = needed_bytes(needs) - needs->activation_bytes;
    uint64_t gpu_only_bytes = serving_fits(serving) ? needs->layers * needs->layer_cache_bytes : 0;
    if (needs->activation_bytes >= serving->gpu_bytes)
        return (Fit){.problem = "the activations alone do not fit; set chunk, or lower batch"};
    if (method == METHOD_MALLOC && serving->is_coherent)
        gpu_only_bytes = MIN(paged_bytes, serving->gpu_bytes - needs->activation_bytes);
    return (Fit){.host_bytes = serving->outline.options.gpus * (paged_bytes - gpu_only_bytes)};
}

Fit serving_fit(const Serving *serving, Method method)
{
    Fit fit = {.gpu_layers = serving->outline.deployment.shard.layers};
    if (methods[method].is_paged)
        fit = fit_paged(serving, method);
    else if (!serving_fits(serving) && method == METHOD_DEVICE)
        fit = (Fit){.problem = "it does not fit in GPU memory"};
    else if (!serving_fits(serving))
        fit = fit_by_hand(serving, methods[method].buffers);
    if (fit.host_bytes > serving->host_bytes)
        fit.problem = "it does not fit in host memory";
    return fit;
}

char *fit_parameters(const Fit *fit, Method method)
{
    if (methods[method].is_paged)
        return g_strdup(methods[method].parameters);
    return g_strdup_printf("%s,table_memory=device,activation_memory=device,cache_memory=%s",
                           methods[method].parameters, fit->cache_is_on_host ? "pinned" : "device");
}

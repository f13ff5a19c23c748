#include "studies/advise/llm/llm_advice.h"

#include "models/setup/presets.h"
#include "sim/io/json_path.h"
#include "studies/advise/hints.h"
#include "studies/advise/llm/reports.h"
#include "studies/advise/llm/scaling.h"
#include "studies/validate/measurement.h"
#include "studies/validate/support.h"

#include <math.h>

/* A later method must win by this much, since the earlier ones are simpler to apply. */
#define LEAST_GAIN 0.02

enum { ADVICE_SCHEMA = 1 };

static json_t *time_json(double ns)
{
    return ns > 0 ? json_integer((json_int_t)llround(ns)) : json_null();
}

/* 0 if a phase that was asked for has no time. */
static double request_ns(const Serving *serving, const Estimate *estimate)
{
    const LlmOptions *options = &serving->outline.options;
    double first_ns = estimate->times[PHASE_PREFILL].ns,
           token_ns = estimate->times[PHASE_DECODE].ns;
    return (options->prefill && first_ns == 0) || (options->tokens && token_ns == 0)
               ? 0
               : first_ns + (double)options->tokens * token_ns;
}

static json_t *trust_json(const Serving *serving, const GPtrArray *reports, Method method,
                          const Estimate *estimate, Phase phase)
{
    const PassTime *time = &estimate->times[phase];
    if (time->ns == 0)
        return json_null();
    bool is_on_gpu = serving_fits(serving) && method != METHOD_MALLOC;
    json_t *trust = public_reports_json(reports, serving->options.system,
                                        is_on_gpu ? METHOD_DEVICE : method, phase);
    g_autofree char *support = support_describe(serving->options.system, time->regime);
    json_object_set_new(trust, "machine", json_string(support));
    json_object_set_new(trust, "settled", json_boolean(!time->is_unsettled));
    return trust;
}

static char *lines_of(const Serving *serving, Method method, const Fit *fit)
{
    uint64_t layers = serving->outline.deployment.shard.layers;
    GString *text = g_string_new(method == METHOD_HINTED ? hints_cuda_preamble : "");
    if (!methods[method].is_paged && method != METHOD_DEVICE)
        g_string_append_printf(text,
                               "#define stays_on_gpu(layer) (((layer) + 1) * %" PRIu64 " / %" PRIu64
                               " > (layer) * %" PRIu64 " / %" PRIu64 ")\n",
                               fit->gpu_layers, layers, fit->gpu_layers, layers);
    g_string_append(text, methods[method].lines);
    if (fit->cache_is_on_host)
        g_string_append(text, "// The KV cache does not fit either, and stays on the host.\n");
    return g_string_free(text, FALSE);
}

static json_t *method_json(const Serving *serving, const GPtrArray *reports, Method method,
                           const Estimate *estimate)
{
    const Fit *fit = &estimate->fit;
    if (fit->problem)
        return json_pack("{s:s, s:s, s:s}", "method", methods[method].name, "summary",
                         methods[method].summary, "problem", fit->problem);
    double token_ns = estimate->times[PHASE_DECODE].ns;
    g_autofree char *places = fit_parameters(fit, method), *lines = lines_of(serving, method, fit);
    g_autofree char *valid = g_utf8_make_valid(serving->specification, -1);
    g_autofree char *trace =
        g_strdup_printf("%s,%s,device_layers=%" PRIu64, valid, places, fit->gpu_layers);
    return json_pack(
        "{s:s, s:s, s:o, s:I, s:o, s:o, s:o, s:o, s:{s:o, s:o}, s:s, s:s}", "method",
        methods[method].name, "summary", methods[method].summary, "gpu_layers",
        methods[method].is_paged ? json_null() : json_integer((json_int_t)fit->gpu_layers),
        "host_bytes", (json_int_t)fit->host_bytes, "first_token_ns",
        time_json(estimate->times[PHASE_PREFILL].ns), "token_ns", time_json(token_ns),
        "tokens_per_second",
        token_ns > 0 ? json_ratio((double)serving->outline.options.batch * 1e9 / token_ns)
                     : json_null(),
        "request_ns", time_json(request_ns(serving, estimate)), "trust", "first_token",
        trust_json(serving, reports, method, estimate, PHASE_PREFILL), "token",
        trust_json(serving, reports, method, estimate, PHASE_DECODE), "cuda", lines, "trace",
        trace);
}

/* By the whole request; or if some method has no time for that, by the steady token. */
static const char *best_method(const Serving *serving, const Estimate estimates[METHODS])
{
    bool has_all_requests = true;
    for (Method method = 0; method <= METHOD_OFFLOAD; method++)
        has_all_requests &=
            estimates[method].fit.problem || request_ns(serving, &estimates[method]) > 0;
    const char *best = NULL;
    double best_ns = (double)INFINITY;
    for (Method method = 0; method <= METHOD_OFFLOAD; method++) {
        double ns = has_all_requests ? request_ns(serving, &estimates[method])
                                     : estimates[method].times[PHASE_DECODE].ns;
        if (ns > 0 && ns < best_ns * (1 - LEAST_GAIN)) {
            best = methods[method].name;
            best_ns = ns;
        }
    }
    return best;
}

static void warn_of_gaps(const Serving *serving, const Estimate estimates[METHODS],
                         json_t *warnings)
{
    for (Method method = 0; method <= METHOD_OFFLOAD; method++)
        if (!estimates[method].fit.problem && request_ns(serving, &estimates[method]) == 0)
            json_array_append_new(
                warnings,
                json_string("some figures are left out, since even a slice of a few "
                            "layers would take minutes to replay; lower batch or prompt"));
}

/* Null unless the system is a preset. */
static json_t *evidence_json(const char *system)
{
    g_autoptr(json_t) presets = presets_json(PRESET_SYSTEM);
    for (size_t i = 0; i < json_array_size(presets); i++)
        if (!g_strcmp0(json_text_at(json_array_get(presets, i), "name"), system))
            return json_incref(json_at(json_array_get(presets, i), "evidence"));
    return NULL;
}

json_t *llm_advice(const Serving *serving, GError **error)
{
    g_autoptr(GPtrArray) reports = measurements_read("llm", false, NULL, error);
    g_autoptr(json_t) warnings = json_array();
    Estimate estimates[METHODS];
    size_t replays = 0;
    if (!reports || !estimate_methods(serving, estimates, warnings, &replays, error))
        return NULL;
    warn_of_gaps(serving, estimates, warnings);
    json_t *rows = json_array();
    for (Method method = 0; method <= METHOD_OFFLOAD; method++)
        json_array_append_new(rows, method_json(serving, reports, method, &estimates[method]));
    g_autofree char *name = g_utf8_make_valid(serving->specification, -1);
    g_autofree char *system = g_utf8_make_valid(serving->options.system, -1);
    const LlmOutline *outline = &serving->outline;
    return json_pack(
        "{s:i, s:s, s:{s:s}, s:s, s:I, s:I, s:I, s:I, s:I, s:b, s:s?, s:o, s:I, s:O, s:o?, s:s}",
        "schema", ADVICE_SCHEMA, "version", UMSIM_VERSION, "trace", "name", name, "system", system,
        "gpus", (json_int_t)outline->options.gpus, "parameters",
        (json_int_t)transformer_parameters(&outline->model, false), "layers",
        (json_int_t)outline->deployment.shard.layers, "needed_bytes",
        (json_int_t)needed_bytes(&outline->needs), "gpu_memory_bytes",
        (json_int_t)serving->gpu_bytes, "fits", serving_fits(serving), "best",
        best_method(serving, estimates), "methods", rows, "replays", (json_int_t)replays,
        "warnings", warnings, "evidence", evidence_json(system), "fidelity",
        fidelity_names[serving->fidelity]);
}

#include "traces/workloads/workload.h"

#include <string.h>

extern const Workload triad_workload, strided_workload, gather_workload, scatter_workload,
    pointer_chase_workload, transpose_workload, matmul_workload, stencil2d_workload,
    stencil3d_workload, spmv_workload, bfs_workload, pagerank_workload, embedding_workload,
    llm_decode_workload, dnn_training_workload, all_reduce_workload, producer_consumer_workload,
    ping_pong_workload, accumulate_workload, fdtd2d_workload, transfer_workload, vector_workload,
    conjugate_gradient_workload, merge_sort_workload, search_workload, kd_tree_workload,
    ray_cast_workload, scan_workload, row_walk_workload, cholesky_workload;

const Workload *const workloads[] = {
    &triad_workload,
    &strided_workload,
    &gather_workload,
    &scatter_workload,
    &pointer_chase_workload,
    &row_walk_workload,
    &transpose_workload,
    &matmul_workload,
    &stencil2d_workload,
    &stencil3d_workload,
    &spmv_workload,
    &bfs_workload,
    &pagerank_workload,
    &embedding_workload,
    &llm_decode_workload,
    &dnn_training_workload,
    &all_reduce_workload,
    &producer_consumer_workload,
    &ping_pong_workload,
    &conjugate_gradient_workload,
    &merge_sort_workload,
    &search_workload,
    &kd_tree_workload,
    &ray_cast_workload,
    &accumulate_workload,
    &fdtd2d_workload,
    &transfer_workload,
    &vector_workload,
    &scan_workload,
    &cholesky_workload,
    NULL,
};

static const Workload *find_workload(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(workloads)] = {0};
    for (size_t i = 0; workloads[i]; i++) {
        if (!strcmp(name, workloads[i]->name))
            return workloads[i];
        names[i] = workloads[i]->name;
    }
    fail_unknown(error, "workload", name, names);
    return NULL;
}

/* Text options point into `assignments`. */
static bool read_options(const Workload *workload, char **assignments, void *options,
                         GError **error)
{
    settings_store_defaults(workload->parameters, options);
    for (; *assignments; assignments++) {
        char *equals = strchr(*assignments, '=');
        if (!equals)
            return fail_input(error, "expected KEY=VALUE, not '%.80s'", *assignments);
        *equals = '\0';
        const Setting *setting =
            settings_find(workload->parameters, g_strstrip(*assignments), "parameter", error);
        if (!setting || !setting_store(setting, g_strstrip(equals + 1), options, error))
            return false;
    }
    return true;
}

static bool build(Trace *trace, const char *specification, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(specification + strlen(WORKLOAD_PREFIX), ",", -1);
    const Workload *workload = find_workload(parts[0] ? g_strstrip(parts[0]) : "", error);
    if (!workload)
        return false;
    g_autofree void *options = g_malloc0(workload->options_bytes);
    trace_set_meta(trace, "tool", "umsim-generator");
    trace_set_meta(trace, "command", specification);
    return read_options(workload, parts + 1, options, error) &&
           workload->build(trace, options, error);
}

Trace *workload_generate(const char *specification, GError **error)
{
    g_autoptr(Trace) trace = trace_new(specification, "generator");
    if (build(trace, specification, error))
        return g_steal_pointer(&trace);
    fail_at(error, specification, 0);
    return NULL;
}

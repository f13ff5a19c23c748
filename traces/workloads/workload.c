#include "traces/workloads/workload.h"

#include <string.h>

extern const Workload triad_workload, strided_workload, gather_workload, scatter_workload,
    pointer_chase_workload, transpose_workload, matmul_workload, stencil2d_workload,
    stencil3d_workload, spmv_workload, bfs_workload, pagerank_workload, embedding_workload,
    llm_decode_workload, dnn_training_workload, all_reduce_workload, producer_consumer_workload,
    ping_pong_workload, accumulate_workload, fdtd2d_workload, transfer_workload, vector_workload,
    conjugate_gradient_workload, merge_sort_workload, search_workload, kd_tree_workload,
    ray_cast_workload, scan_workload, row_walk_workload, cholesky_workload, llm_workload;
extern const Workload relu_workload, fir_workload, aes_workload, fft_workload, simple_conv_workload,
    stencil9_workload, tile_transpose_workload, tile_matmul_workload, atax_workload, bicg_workload,
    bitonic_sort_workload, fast_walsh_workload, floyd_warshall_workload, kmeans_workload,
    pagerank_pull_workload, spmv_scalar_workload, bfs_scan_workload, im2col_workload,
    conv2d_workload, convnet_workload;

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
    &llm_workload,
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
    &relu_workload,
    &fir_workload,
    &aes_workload,
    &fft_workload,
    &simple_conv_workload,
    &stencil9_workload,
    &tile_transpose_workload,
    &tile_matmul_workload,
    &atax_workload,
    &bicg_workload,
    &bitonic_sort_workload,
    &fast_walsh_workload,
    &floyd_warshall_workload,
    &kmeans_workload,
    &pagerank_pull_workload,
    &spmv_scalar_workload,
    &bfs_scan_workload,
    &im2col_workload,
    &conv2d_workload,
    &convnet_workload,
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

bool workload_read_options(const Workload *workload, char **assignments, void *options,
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
    return workload_read_options(workload, parts + 1, options, error) &&
           workload->build(trace, options, error);
}

/* An option may name a file. One that can be read only once, such as a pipe, cannot be named. */
static bool fingerprint_specification(const char *specification, Fingerprint *print)
{
    g_auto(GStrv) parts = g_strsplit(specification, ",", -1);
    fingerprint_add_bytes(print, specification, strlen(specification));
    for (char **part = parts; *part; part++) {
        char *equals = strchr(*part, '=');
        const char *path = equals ? g_strstrip(equals + 1) : "";
        if (strcmp(path, "-") != 0 && !g_file_test(path, G_FILE_TEST_EXISTS))
            continue;
        g_autoptr(GMappedFile) file =
            g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, FALSE, NULL) : NULL;
        if (!file)
            return false;
        fingerprint_add_bytes(print, g_mapped_file_get_contents(file),
                              g_mapped_file_get_length(file));
    }
    return true;
}

/* A generated body follows from the specification, and from where it is first launched. */
static void name_bodies(const Trace *trace, const char *specification)
{
    Fingerprint print = {0};
    if (!fingerprint_specification(specification, &print))
        return;
    for (size_t i = 0; i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        BodyMemo *memo = item->kind == ITEM_KERNEL ? item->launch.body->memo : NULL;
        if (memo && !memo->has_fingerprint) {
            memo->has_fingerprint = true;
            memo->fingerprint = print;
            fingerprint_add(&memo->fingerprint, i);
        }
    }
}

Trace *workload_generate(const char *specification, GError **error)
{
    g_autoptr(Trace) trace = trace_new(specification, "generator");
    if (!build(trace, specification, error)) {
        fail_at(error, specification, 0);
        return NULL;
    }
    name_bodies(trace, specification);
    return g_steal_pointer(&trace);
}

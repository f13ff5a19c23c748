/* Fast replays beside the mean of three detailed seeds: speed, error, and the order of policies.
 * Usage: fidelity UMSIM TRACES [REFERENCES.ini], where TRACES is the project's folder. The file
 * keeps the detailed runs for next time. Delete it when the model changes, and to compare speeds on
 * a machine whose load varies. */
#include "benchmarks/measure.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

/* A case whose detailed replay takes longer is left out, and counted. */
enum { SEEDS = 3, MOST_SECONDS = 8 };

typedef enum { STREAMING, STENCIL, LEARNING, STRIDED, IRREGULAR, CAPTURED, KINDS } Kind;
static const char *const kind_names[] = {"streaming", "stencils",  "learning",
                                         "strided",   "irregular", "captured"};

/* A generator, which allocates 256 MiB or more; or a file among the suites. */
typedef struct {
    Kind kind;
    const char *trace;
} Source;

/* The engine was developed against these, and against the sample traces. */
static const Source tuned_on[] = {
    {STREAMING, "gen:triad,bytes=96MiB,passes=2"},
    {STREAMING, "gen:vector,bytes=96MiB,passes=2"},
    {STREAMING, "gen:scan,bytes=256MiB,passes=2"},
    {STREAMING, "gen:accumulate,bytes=32MiB"},
    {STREAMING, "gen:ping-pong,bytes=256MiB,passes=2"},
    {STREAMING, "gen:relu,bytes=128MiB,passes=2"},
    {STENCIL, "gen:stencil2d,bytes=128MiB,passes=2"},
    {STENCIL, "gen:stencil3d,bytes=136MiB,passes=1"},
    {STENCIL, "gen:fdtd2d,bytes=88MiB"},
    {STENCIL, "gen:stencil9,bytes=128MiB,passes=1"},
    {LEARNING, "gen:llm-decode,bytes=288MiB,passes=2"},
    {LEARNING, "gen:dnn-training,bytes=64MiB,passes=1"},
    {STRIDED, "gen:strided,bytes=256MiB"},
    {STRIDED, "gen:row-walk,bytes=256MiB,columns=1024"},
    {STRIDED, "gen:tile-transpose,bytes=128MiB"},
    {IRREGULAR, "gen:gather,bytes=256MiB"},
    {IRREGULAR, "gen:scatter,bytes=256MiB"},
    {IRREGULAR, "gen:embedding,bytes=256MiB"},
    {IRREGULAR, "gen:search,bytes=256MiB"},
    {IRREGULAR, "gen:ray-cast,bytes=256MiB,passes=1"},
};

/* These were chosen before the engine's last tuning, and had no part in it. */
static const Source held_out[] = {
    {STREAMING, "gen:fir,bytes=256MiB"},
    {STREAMING, "gen:aes,bytes=256MiB"},
    {STREAMING, "gen:fft,bytes=256MiB"},
    {STREAMING, "gen:producer-consumer,bytes=256MiB"},
    {STREAMING, "gen:merge-sort,bytes=128MiB"},
    {STENCIL, "gen:simple-conv,bytes=257MiB"},
    {STRIDED, "gen:fast-walsh,bytes=256MiB"},
    {STRIDED, "gen:kmeans,bytes=256MiB,passes=1"},
    {STRIDED, "gen:atax,bytes=256MiB"},
    {IRREGULAR, "gen:cg,bytes=256MiB,passes=1"},
    {LEARNING, "ai/bert-train.umt"},
    {LEARNING, "ai/vit-train.umt"},
    {CAPTURED, "polybench/3dconv.umt"},
    {CAPTURED, "polybench/adi.umt.txt.zst"},
    {CAPTURED, "polybench/gemver.umt.txt.zst"},
    {CAPTURED, "polybench/jacobi2d.umt"},
    {CAPTURED, "rodinia/btree.umt"},
    {CAPTURED, "rodinia/dwt2d.umt"},
    {CAPTURED, "rodinia/hotspot3d.umt"},
    {CAPTURED, "rodinia/lud.umt"},
    {CAPTURED, "rodinia/srad.umt"},
};

enum { MOST_POLICIES = 3 };

static const struct {
    const char *name, *options, *policies[MOST_POLICIES];
} settings[] = {
    {"1 GPU", "", {"nvidia-uvm"}},
    {"1 GPU at 150%", "--oversub 1.5", {"nvidia-uvm", "accord", "zero-copy"}},
    {"4 GPUs", "--gpus 4", {"nvidia-uvm", "accord", "first-touch"}},
};

typedef struct {
    Kind kind;
    size_t setting;
    const char *policy;
    bool is_held_out;
    double speedup, first_speedup, time_error, bytes_error;
} Case;

typedef struct {
    const char *umsim, *scratch;
    GKeyFile *references;
    const char *references_path; /* may be null */
    GArray *cases;
    unsigned too_slow, pairs, pairs_in_order;
    double peak_mib;
} Study;

/* The mean seconds, job time and link bytes. They are 0 if a seed took too long. */
static double *reference_for(const Study *study, const char *trace, const char *options)
{
    g_autofree char *name = g_path_get_basename(trace);
    double *means = g_key_file_get_double_list(study->references, name, options, NULL, NULL);
    if (means)
        return means;
    means = g_new0(double, 3);
    for (int seed = 1; seed <= SEEDS; seed++) {
        g_autofree char *seeded = g_strdup_printf("%s --set run.seed=%d", options, seed);
        Measured run = measure_within(study->umsim, trace, seeded, seed == 1 ? MOST_SECONDS : 0);
        if (run.seconds == 0)
            break;
        means[0] += run.seconds / SEEDS;
        means[1] += run.job_time_ns / SEEDS;
        means[2] += run.link_bytes / SEEDS;
    }
    g_key_file_set_double_list(study->references, name, options, means, 3);
    return means;
}

/* Gives the detailed and the fast job time. */
static void run_case(Study *study, const char *trace, Case done, double times_ns[2])
{
    g_autofree char *options =
        g_strdup_printf("--policy %s %s", done.policy, settings[done.setting].options);
    g_autofree double *reference = reference_for(study, trace, g_strchomp(options));
    study->too_slow += reference[0] == 0;
    if (reference[0] == 0)
        return;
    g_autofree char *fast_options = g_strconcat(options, " --fidelity fast", NULL),
                    *name = g_path_get_basename(trace);
    measure_empty_cache(study->scratch);
    Measured first = measure_run(study->umsim, trace, fast_options),
             fast = measure_run(study->umsim, trace, fast_options);
    times_ns[0] = reference[1];
    times_ns[1] = fast.job_time_ns;
    done.speedup = reference[0] / fast.seconds;
    done.first_speedup = reference[0] / first.seconds;
    done.time_error = 100 * (fast.job_time_ns / reference[1] - 1);
    done.bytes_error = 100 * (fast.link_bytes / reference[2] - 1);
    study->peak_mib = MAX(study->peak_mib, MAX(first.peak_mib, fast.peak_mib));
    printf("  %-40s %-36s %5.1fx %5.1fx first, time %+6.1f%%, bytes %+6.1f%%, %.0f MiB\n", name,
           options, done.speedup, done.first_speedup, done.time_error, done.bytes_error,
           MAX(first.peak_mib, fast.peak_mib));
    fflush(stdout);
    g_array_append_val(study->cases, done);
}

static void run_workload(Study *study, Kind kind, const char *trace, bool is_held_out)
{
    for (size_t setting = 0; setting < G_N_ELEMENTS(settings); setting++) {
        double times_ns[MOST_POLICIES][2] = {{0}};
        for (int i = 0; i < MOST_POLICIES && settings[setting].policies[i]; i++) {
            run_case(
                study, trace,
                (Case){kind, setting, settings[setting].policies[i], .is_held_out = is_held_out},
                times_ns[i]);
            for (int other = 0; other < i; other++) {
                bool is_pair = times_ns[i][0] > 0 && times_ns[other][0] > 0;
                study->pairs += is_pair;
                study->pairs_in_order += is_pair && (times_ns[i][0] < times_ns[other][0]) ==
                                                        (times_ns[i][1] < times_ns[other][1]);
            }
        }
    }
    if (study->references_path)
        g_key_file_save_to_file(study->references, study->references_path, NULL);
}

static void run_held_out(Study *study, const Source *source, const char *traces)
{
    g_autofree char *path = g_build_filename(traces, "suites", source->trace, NULL);
    g_autofree char *trace = g_str_has_prefix(source->trace, "gen:") ? g_strdup(source->trace)
                             : g_str_has_suffix(path, ".umt")
                                 ? g_strdup(path)
                                 : measure_convert_trace(path, study->scratch);
    run_workload(study, source->kind, trace, true);
}

/* Null, false and KINDS select all. */
typedef struct {
    Kind kind;
    const char *policy, *setting;
    bool only_held_out;
} Selection;

/* Returns whether these cases meet the targets. */
static bool report(const Study *study, const char *what, Selection selection)
{
    g_autoptr(GArray) speedups = g_array_new(FALSE, FALSE, sizeof(double)),
                      firsts = g_array_copy(speedups);
    g_autoptr(GArray) times = g_array_copy(speedups), bytes = g_array_copy(speedups);
    for (guint i = 0; i < study->cases->len; i++) {
        const Case *each = &g_array_index(study->cases, Case, i);
        if ((selection.kind != KINDS && each->kind != selection.kind) ||
            (selection.only_held_out && !each->is_held_out) ||
            (selection.policy && (each->policy != selection.policy ||
                                  settings[each->setting].name != selection.setting)))
            continue;
        g_array_append_val(speedups, each->speedup);
        g_array_append_val(firsts, each->first_speedup);
        g_array_append_vals(times, &(double){fabs(each->time_error)}, 1);
        g_array_append_vals(bytes, &(double){fabs(each->bytes_error)}, 1);
    }
    double speedup = geometric_mean_of(speedups), first = geometric_mean_of(firsts);
    double median = quantile_of(times, 0.5), ninetieth = quantile_of(times, 0.9);
    printf("%-28s %5u %6.1f %6.1f %7.1f%% %6.1f%% %6.0f%% %7.1f%% %6.1f%%\n", what, times->len,
           speedup, first, median, ninetieth, quantile_of(times, 1), quantile_of(bytes, 0.5),
           quantile_of(bytes, 0.9));
    return speedup >= 15 && first >= 2.5 && median <= 3 && ninetieth <= 15;
}

static bool report_all(const Study *study)
{
    printf("%-28s cases  speed  first  time: median  90th   most  bytes: median 90th\n", "");
    for (Kind kind = 0; kind < KINDS; kind++)
        report(study, kind_names[kind], (Selection){.kind = kind});
    for (size_t setting = 0; setting < G_N_ELEMENTS(settings); setting++)
        for (int i = 0; i < MOST_POLICIES && settings[setting].policies[i]; i++) {
            g_autofree char *what =
                g_strdup_printf("%s, %s", settings[setting].policies[i], settings[setting].name);
            report(
                study, what,
                (Selection){KINDS, settings[setting].policies[i], settings[setting].name, false});
        }
    bool met = report(study, "not tuned on", (Selection){KINDS, .only_held_out = true});
    met &= report(study, "all", (Selection){.kind = KINDS});
    printf("%-28s %5s %6.1f %6.1f %7.1f%% %6.1f%%\n", "target", "", 15.0, 2.5, 3.0, 15.0);
    printf("%u of %u pairs of policies keep their order (target: 98%%). Peak memory %.0f MiB. %u "
           "cases took over %d s in detail, and were left out.\n",
           study->pairs_in_order, study->pairs, study->peak_mib, study->too_slow, MOST_SECONDS);
    return met && study->pairs_in_order >= 0.98 * study->pairs;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    g_autofree char *scratch = measure_make_scratch();
    g_autofree char *samples = g_build_filename(argv[2], "samples", NULL);
    g_autoptr(GPtrArray) captured = measure_convert_traces(samples, scratch);
    g_autoptr(GKeyFile) references = g_key_file_new();
    g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(Case));
    Study study = {argv[1], scratch, references, argv[3], .cases = cases};
    if (argc > 3)
        g_key_file_load_from_file(references, argv[3], G_KEY_FILE_NONE, NULL);
    measure_on_one_core();
    for (size_t i = 0; i < G_N_ELEMENTS(tuned_on); i++)
        run_workload(&study, tuned_on[i].kind, tuned_on[i].trace, false);
    for (guint i = 0; i < captured->len; i++)
        run_workload(&study, CAPTURED, captured->pdata[i], false);
    for (size_t i = 0; i < G_N_ELEMENTS(held_out); i++)
        run_held_out(&study, &held_out[i], argv[2]);
    measure_remove_scratch(scratch);
    return !report_all(&study);
}

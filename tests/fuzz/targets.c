#include "tests/fuzz/targets.h"

#include "capture/emulator/ptx/cubin.h"
#include "capture/emulator/ptx/fatbin.h"
#include "models/analytic/profile/analysis.h"
#include "models/analytic/profile/fault_log.h"
#include "models/replay/replay.h"
#include "studies/advise/hints.h"
#include "studies/compare/difference.h"
#include "studies/predict/observations.h"
#include "studies/report/report.h"
#include "studies/sweep/grid.h"
#include "studies/sweep/run_set.h"
#include "studies/validate/formula.h"
#include "studies/validate/measurement.h"
#include "tests/capture/emulator/rig.h"
#include "traces/format/binary.h"
#include "traces/format/record.h"
#include "traces/trace_file.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const Setup *the_setup(void)
{
    static Setup *setup;
    return setup = setup ? setup : setup_new();
}

static void ignore_ops(void *user G_GNUC_UNUSED, uint64_t cta G_GNUC_UNUSED,
                       uint32_t warp G_GNUC_UNUSED, OpSpan ops G_GNUC_UNUSED)
{
}

static void read_bodies(const Trace *trace)
{
    for (size_t i = 0; trace && i < trace->items->len; i++) {
        g_autoptr(GError) error = NULL;
        if (trace_at(trace, i)->kind == ITEM_KERNEL)
            body_visit(trace_at(trace, i)->launch.body, ignore_ops, NULL, &error);
    }
}

static Trace *try_trace(const char *source, bool salvage)
{
    g_autoptr(GError) error = NULL;
    return trace_open(source, salvage, &error);
}

static void read_trace(const char *path)
{
    g_autoptr(Trace) trace = try_trace(path, false);
    read_bodies(trace);
}

static char *path_of(int descriptor)
{
    return g_strdup_printf("/proc/self/fd/%d", descriptor);
}

/* Checksums and compression would stop every mutation at the door, so the input is the bare content
 * of records: each a byte for its tag, two for its length, and then the content. */
static void read_records(const char *path)
{
    static const RecordTag tags[] = {RECORD_CHUNK, RECORD_PROGRAM, RECORD_END};
    g_autofree uint8_t *bytes = NULL;
    gsize size = 0;
    g_file_get_contents(path, (char **)&bytes, &size, NULL);
    FILE *stream = fdopen(memfd_create("umt", 0), "w+");
    g_autoptr(RecordWriter) writer = record_writer_new(stream, "umt", 1);
    BinaryMarker marker = {"", GUINT64_TO_LE(BINARY_VERSION)};
    memcpy(marker.magic, BINARY_MAGIC, sizeof marker.magic);
    record_writer_put_bytes(writer, &marker, sizeof marker, NULL);
    for (size_t at = 0, length; at + 3 <= size; at += 3 + length) {
        length = MIN(size - at - 3, bytes[at + 1] + 256U * bytes[at + 2]);
        g_autoptr(GString) content = g_string_new_len((char *)bytes + at + 3, (gssize)length);
        marker.value = GUINT64_TO_LE(record_writer_offset(writer));
        record_writer_put(writer, tags[bytes[at] % G_N_ELEMENTS(tags)], content, NULL);
    }
    record_writer_put_bytes(writer, &marker, sizeof marker, NULL);
    record_writer_flush(writer, NULL);
    g_autofree char *framed = path_of(fileno(stream));
    for (int salvage = 0; salvage < 2; salvage++) {
        g_autoptr(Trace) trace = try_trace(framed, salvage);
        read_bodies(trace);
    }
    fclose(stream);
}

static void read_config(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Trace) trace = try_trace("gen:triad,bytes=4", false);
    Config *config = setup_configure(the_setup(), path, DEFAULT_POLICY, NULL, &error);
    ReplayOptions options = {.setup = the_setup(), .system = "", .policy = ""};
    if (config)
        json_decref(replay_once(trace, config, &options, &error));
}

static void read_sweep(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(SweepGrid) grid = sweep_grid_read(path, &(GridChanges){0}, &error);
    if (grid && grid->runs < 1000)
        sweep_grid_check_values(grid, the_setup(), &error);
}

/* All generators share the parser, and this one is quick to build at any size. */
static void read_generator(const char *path)
{
    g_autofree char *parameters = NULL;
    g_file_get_contents(path, &parameters, NULL, NULL);
    g_autofree char *source = g_strconcat("gen:scan,", parameters, NULL);
    g_autoptr(Trace) trace = try_trace(source, false);
}

static void read_matrix(const char *path)
{
    g_autofree char *source = g_strconcat("gen:spmv,matrix=", path, NULL);
    g_autoptr(Trace) trace = try_trace(source, false);
}

/* A few lines can stand for more accesses than can be read, so only the first CTAs are. */
static void read_first_ctas(const char *source)
{
    g_autoptr(Trace) trace = try_trace(source, false);
    for (size_t i = 0; trace && i < MIN(trace->items->len, 100); i++) {
        const TraceItem *item = trace_at(trace, i);
        if (item->kind != ITEM_KERNEL)
            continue;
        BodyReader *reader = item->launch.body->open(item->launch.body);
        CtaReader *cta = reader->open_cta(reader, 0);
        OpSpan ops;
        cta->next_ops(cta, 0, &ops);
        cta->close(cta);
        body_reader_finish(reader, NULL);
    }
}

static void read_llm_config(const char *path)
{
    g_autofree char *source = g_strconcat("gen:llm,tokens=1,config=", path, NULL);
    read_first_ctas(source);
}

static void read_hints(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Hints) hints = hints_read(path, &error);
    g_autoptr(Trace) trace = try_trace("gen:triad,bytes=4", false);
    if (hints)
        hints_apply(hints, trace, &error);
}

static void read_measurements(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GError) formula_error = NULL;
    g_autoptr(GPtrArray) rows = measurements_read(path, true, NULL, &error);
    g_autoptr(json_t) result = json_pack("{s:i, s:[{s:i}]}", "time_ns", 1, "marks", "time_ns", 2);
    g_autofree char *formula = NULL;
    double value = 0;
    g_file_get_contents(path, &formula, NULL, NULL);
    formula_evaluate(formula, result, &value, &formula_error);
}

/* What compare and report make of runs that someone has edited. */
static void use_runs(RunSet *set)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GError) report_error = NULL;
    g_autoptr(json_t) difference = difference_json(set, set, NULL, &error);
    g_autoptr(json_t) report = report_json(set, &(ReportRequest){0}, &report_error);
}

static void read_results(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(RunSet) set = run_set_read_csv(path, &error);
    if (!set)
        return;
    set->name = g_strdup(path);
    set->folder = g_strdup(path);
    use_runs(set);
}

static void read_result_json(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(RunSet) set = run_set_open(path, &error);
    if (set)
        use_runs(set);
}

static void read_profiles(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Observations) observations = observations_from_table(path, NULL, &error);
    g_clear_error(&error);
    g_autoptr(Observations) with_facts = observations_from_table("/dev/null", path, &error);
}

static void read_fault_log(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(AccessProfile) profile = analyze_fault_log(path, GIB, &error);
}

/* What can be read is run too, for a while. */
static void read_ptx(const char *path)
{
    g_autofree char *text = NULL;
    g_autoptr(Rig) rig = rig_new();
    rig->ctas = 2;
    rig->threads = 40;
    rig->most_instructions_per_cta = 2000;
    if (g_file_get_contents(path, &text, NULL, NULL))
        rig_run_text(rig, text);
}

static void read_fatbin(const char *path)
{
    g_autofree char *bytes = NULL;
    gsize size = 0;
    g_file_get_contents(path, &bytes, &size, NULL);
    for (ImageKind kind = IMAGE_PTX; kind <= IMAGE_CUBIN; kind++) {
        g_autoptr(GString) image = fatbin_image(bytes, size, kind, 90, NULL);
        if (image)
            cubin_registers(image, "k");
    }
}

const FuzzTarget fuzz_targets[] = {
    {"text", read_trace},
    {"accelsim", read_trace},
    {"memtrace", read_trace},
    {"tensors", read_first_ctas},
    {"llm-config", read_llm_config},
    {"umt", read_records},
    {"config", read_config},
    {"topology", read_config},
    {"sweep", read_sweep},
    {"generator", read_generator},
    {"matrix", read_matrix},
    {"hints", read_hints},
    {"measurements", read_measurements},
    {"results", read_results},
    {"profiles", read_profiles},
    {"fault-log", read_fault_log},
    {"tracez", read_trace},
    {"result-json", read_result_json},
    {"ptx", read_ptx},
    {"fatbin", read_fatbin},
    {0},
};

void fuzz_one(const FuzzTarget *target, const uint8_t *bytes, size_t size)
{
    int descriptor = memfd_create("input", 0);
    g_autofree char *path = path_of(descriptor);
    if (write(descriptor, bytes, size) != (ssize_t)size)
        g_error("cannot write the input");
    target->read(path);
    close(descriptor);
}

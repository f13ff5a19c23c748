#include "traces/tensors/recording/recording.h"

#include "sim/io/json_path.h"
#include "traces/tensors/operators/operators.h"

#include <string.h>

#define FORMAT "umsim-tensors"

/* A call on a list of tensors names every parameter of a model. */
enum { VERSION = 1, LONGEST_LINE_BYTES = 64 << 20 };

typedef struct {
    Lowering lowering;
    bool needs_end, has_ended;
} Reader;

/* The second name is that of the first recordings, which have no version and no last line. */
bool starts_like_recording(const char *head)
{
    return g_regex_match_simple("^(\\xef\\xbb\\xbf)?\\s*\\{[^\\r\\n]*\"format\"\\s*:\\s*\"(" FORMAT
                                "|tensor-trace-sketch)\"",
                                head, G_REGEX_RAW, 0);
}

static bool read_header(Reader *reader, json_t *header, GError **error)
{
    Trace *trace = reader->lowering.program->trace;
    double version = json_number_or(header, "version", VERSION);
    if (version != VERSION)
        return fail_input(error, "this recording has version %g, and this umsim reads %d", version,
                          VERSION);
    reader->needs_end = !strcmp(json_text_or(header, "format", ""), FORMAT);
    reader->lowering.storages =
        storages_new(reader->lowering.program, json_is_true(json_at(header, "advised")));
    reader->lowering.products_use_tf32 = json_is_true(json_at(header, "matmul_tf32"));
    reader->lowering.convolutions_use_tf32 = json_is_true(json_at(header, "conv_tf32"));
    if (*json_text_or(header, "torch", ""))
        trace_set_meta(trace, "torch", json_text_at(header, "torch"));
    const json_t *warnings = json_at(header, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            trace_warn(trace, "%s: %s", trace->name,
                       json_string_value(json_array_get(warnings, i)));
    return true;
}

static bool read_allocation(const Reader *reader, const json_t *line, GError **error)
{
    uint64_t id = 0, bytes = 0;
    AddressRange range;
    if (!read_whole_number(json_at(line, "alloc"), "alloc", &id, error) ||
        !read_whole_number(json_at(line, "bytes"), "bytes", &bytes, error) ||
        !storages_add(reader->lowering.storages, id, bytes, json_text_or(line, "name", NULL),
                      error) ||
        !storages_find(reader->lowering.storages, id, &range, error))
        return false;
    if (bytes && json_is_true(json_at(line, "host")))
        program_host_write(reader->lowering.program, range);
    return true;
}

static bool read_call(Reader *reader, const json_t *line, GError **error)
{
    g_auto(Call) call = {0};
    if (json_is_true(json_at(line, "view")))
        return true;
    if (!call_read(line, reader->lowering.storages, &call, error))
        return false;
    lower_call(&reader->lowering, &call);
    return program_check_size(reader->lowering.kernels->accessed_bytes / VECTOR_ACCESS_BYTES,
                              (double)reader->lowering.launches, error);
}

static bool read_line(Reader *reader, json_t *line, GError **error)
{
    uint64_t id = 0;
    if (!reader->lowering.storages)
        return read_header(reader, line, error);
    if (reader->has_ended)
        return fail_input(error, "the recording goes on after its end");
    if (json_at(line, "op"))
        return read_call(reader, line, error);
    if (json_at(line, "alloc"))
        return read_allocation(reader, line, error);
    if (json_at(line, "free"))
        return read_whole_number(json_at(line, "free"), "free", &id, error) &&
               storages_remove(reader->lowering.storages, id, error);
    if (*json_text_or(line, "mark", "")) {
        program_mark(reader->lowering.program, json_text_at(line, "mark"));
        return true;
    }
    reader->has_ended = json_at(line, "end") != NULL;
    return reader->has_ended ||
           fail_input(error, "a line is an alloc, a free, an op, a mark with a name, or the end");
}

static bool read_lines(Reader *reader, LineReader *lines, GError **error)
{
    Trace *trace = reader->lowering.program->trace;
    for (char *text; (text = line_reader_next(lines, error));) {
        if (!*g_strstrip(text))
            continue;
        json_error_t cause;
        g_autoptr(json_t) line = json_loads(text, 0, &cause);
        size_t first_item = trace->items->len;
        if (!line)
            fail_input(error, "this is not JSON: %s", cause.text);
        if (!line || !read_line(reader, line, error))
            return fail_at_line(error, lines);
        for (size_t i = first_item; i < trace->items->len; i++)
            trace_at(trace, i)->line = line_reader_line(lines);
    }
    if (!*error && (!reader->lowering.storages || (reader->needs_end && !reader->has_ended))) {
        fail_input(error, "the recording is cut short: it has no last line, {\"end\": true}");
        return fail_at_line(error, lines);
    }
    return !*error;
}

Trace *recording_read(LineReader *lines, GError **error)
{
    g_autoptr(Trace) trace = trace_new(line_reader_name(lines), "tensors");
    Program program = program_begin(trace);
    g_auto(KernelSet) kernels = kernel_set_new(trace);
    Reader reader = {.lowering = {.program = &program, .kernels = &kernels}};
    line_reader_set_limit(lines, LONGEST_LINE_BYTES);
    bool is_read = read_lines(&reader, lines, error);
    g_autoptr(Storages) storages = reader.lowering.storages;
    if (!is_read)
        return NULL;
    g_autofree char *peak = g_strdup_printf("%" PRIu64, storages_peak_bytes(storages));
    trace_set_meta(trace, "peak_tensor_bytes", peak);
    return g_steal_pointer(&trace);
}

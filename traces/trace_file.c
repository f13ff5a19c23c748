#include "traces/trace_file.h"

#include "sim/io/claimed_outputs.h"
#include "sim/io/output_file.h"
#include "traces/format/binary.h"
#include "traces/format/text.h"
#include "traces/import/accelsim.h"
#include "traces/import/import.h"
#include "traces/import/other_tools.h"
#include "traces/selection.h"
#include "traces/tensors/recording/recording.h"
#include "traces/workloads/workload.h"

#include <errno.h>
#include <string.h>

/* By its first bytes, or failing that its name, so that a damaged header is reported as one. */
static FILE *open_if_binary(const char *path)
{
    FILE *stream = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    char head[sizeof(BinaryMarker)] = {0};
    if (!stream)
        return NULL;
    size_t size = fread(head, 1, sizeof head, stream);
    bool has_version = size == sizeof head && !head[size - 1] && !head[size - 2];
    bool has_magic = size && !memcmp(head, BINARY_MAGIC, MIN(size, 4));
    if (has_magic || (has_version && g_str_has_suffix(path, ".umt")))
        return stream;
    fclose(stream);
    return NULL;
}

static Trace *read_source(const char *source, const ImportOptions *options, GError **error)
{
    if (g_str_has_prefix(source, WORKLOAD_PREFIX))
        return workload_generate(source, error);
    if (g_file_test(source, G_FILE_TEST_IS_DIR) && strcmp(source, "-") != 0)
        return import_folder(source, options, error);
    if (!input_check_unclaimed(source, error))
        return NULL;
    FILE *binary = open_if_binary(source);
    if (binary)
        return binary_trace_read(binary, source, options->salvage, error);
    g_autoptr(LineReader) lines = line_reader_open(source, error);
    size_t size = 0;
    const char *head = lines ? line_reader_peek(lines, &size, error) : NULL;
    if (!head)
        return NULL;
    if (g_str_has_prefix(head, BINARY_MAGIC)) {
        fail_input(error,
                   "%s: a .umt file is read by its index, so it cannot be piped or "
                   "compressed again",
                   line_reader_name(lines));
        return NULL;
    }
    const ForeignFormat *foreign = foreign_format_of(head);
    if (foreign)
        return import_file(foreign, lines, options, error);
    Trace *trace = starts_like_recording(head)             ? recording_read(lines, error)
                   : refuse_other_tools_file(lines, error) ? text_trace_read(lines, error)
                                                           : NULL;
    if (!trace && options->salvage)
        g_prefix_error(error, "--salvage mends only .umt files and Accel-Sim's traces: ");
    return trace;
}

Trace *trace_open(const char *source, bool salvage, GError **error)
{
    return trace_open_for_launches(source, salvage, NULL, error);
}

Trace *trace_open_for_launches(const char *source, bool salvage, const char *range, GError **error)
{
    ImportOptions options = {.salvage = salvage};
    if (!range || !launch_range_parse(range, &options.first_launch, &options.last_launch, NULL))
        options = (ImportOptions){salvage, 0, UINT64_MAX};
    g_autoptr(Trace) trace = read_source(source, &options, error);
    if (trace && !trace->warnings->len && trace_meta(trace, "incomplete"))
        trace_warn(trace, "%s is incomplete: %s", trace->name, trace_meta(trace, "incomplete"));
    return trace && trace_check(trace, error) ? g_steal_pointer(&trace) : NULL;
}

static bool trace_is_binary(const char *source)
{
    FILE *stream = open_if_binary(source);
    return stream && fclose(stream) == 0;
}

bool trace_opens_quickly(const char *source)
{
    if (g_str_has_prefix(source, WORKLOAD_PREFIX) || trace_is_binary(source))
        return true;
    g_autoptr(LineReader) lines =
        g_file_test(source, G_FILE_TEST_IS_REGULAR) ? line_reader_open(source, NULL) : NULL;
    size_t size = 0;
    const char *head = lines ? line_reader_peek(lines, &size, NULL) : NULL;
    return head && starts_like_recording(head);
}

bool file_holds_trace(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    g_autoptr(LineReader) lines = line_reader_open(path, NULL);
    size_t size = 0;
    const char *head = lines ? line_reader_peek(lines, &size, NULL) : NULL;
    return trace_is_binary(path) || g_str_has_suffix(path, ".tracez") ||
           (head && (g_str_has_prefix(head, BINARY_MAGIC) || foreign_format_of(head) ||
                     starts_like_recording(head) ||
                     g_regex_match_simple("^(\\xef\\xbb\\xbf)?\\s*umtrace\\s", head,
                                          G_REGEX_MULTILINE | G_REGEX_RAW, 0)));
}

GPtrArray *trace_source_files(const char *source)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    if (g_str_has_prefix(source, WORKLOAD_PREFIX)) {
        g_auto(GStrv) parts = g_strsplit(source, ",", -1);
        for (char **part = parts; *part; part++) {
            char *value = strchr(*part, '=');
            if (value && g_file_test(g_strstrip(value + 1), G_FILE_TEST_IS_REGULAR))
                g_ptr_array_add(paths, g_strdup(value + 1));
        }
    } else if (g_file_test(source, G_FILE_TEST_IS_DIR)) {
        accelsim_add_folder_files(source, paths);
    } else {
        g_ptr_array_add(paths, g_strdup(source));
        if (g_file_test(source, G_FILE_TEST_IS_REGULAR) && !trace_is_binary(source))
            accelsim_add_listed_files(source, paths);
    }
    return paths;
}

bool trace_check_output_name(const char *path, GError **error)
{
    return g_str_has_suffix(path, ".umt") || g_str_has_suffix(path, ".umt.txt") ||
           !strcmp(path, "-") ||
           fail_input(error, "%s: the name must end in .umt (binary) or .umt.txt (text)", path);
}

bool trace_save(const Trace *trace, const char *path, GError **error)
{
    g_autoptr(OutputFile) file =
        trace_check_output_name(path, error) ? output_file_open(path, error) : NULL;
    if (!file)
        return false;
    bool written = g_str_has_suffix(path, ".umt")
                       ? binary_trace_write(trace, file->stream, path, error)
                       : text_trace_write(trace, file->stream, path, error);
    return written && output_file_commit(file, error);
}

/* An Accel-Sim kernel file: a header, then instructions, raw or grouped by block and warp. */
#include "traces/import/accelsim.h"

#include "traces/import/scan.h"

enum { NEWEST_TRACER_VERSION = 6 };

typedef struct {
    AccelsimKernel file;
    char *name;
    bool in_body, in_block, has_cta, has_warp;
    uint64_t instructions_due;
} KernelParser;

static bool scan_dimensions(const char **cursor, uint32_t size[3])
{
    return scan_literal(cursor, "(") && scan_triple(cursor, size) && scan_literal(cursor, ")");
}

static void note_tracer_version(Trace *trace, const char *version)
{
    if (!trace_meta(trace, "tracer_version") &&
        g_ascii_strtoull(version, NULL, 10) > NEWEST_TRACER_VERSION)
        trace_warn(trace, "%s: tracer version %.20s is newer than %d; its lines may be misread",
                   trace->name, version, NEWEST_TRACER_VERSION);
    trace_set_meta(trace, "tracer_version", version);
}

/* "-key = value". Forks add keys of their own. */
static bool read_header_line(KernelParser *parser, char *line, GError **error)
{
    char *equals = strchr(line, '=');
    if (!equals)
        return fail_input(error, "expected '-key = value' in the header");
    *equals = '\0';
    const char *key = g_strstrip(g_strdelimit(line + 1, "\t", ' '));
    const char *value = g_strstrip(equals + 1), *rest = value;
    ImportedKernel *kernel = &parser->file.kernel;
    Launch *launch = &kernel->item.launch;
    Trace *trace = builder_trace(parser->file.importer->builder);
    if (!strcmp(key, "grid dim"))
        scan_dimensions(&rest, launch->grid);
    else if (!strcmp(key, "block dim"))
        scan_dimensions(&rest, launch->block);
    else if (!strcmp(key, "shmem"))
        scan_decimal(&rest, &launch->shared_bytes);
    else if (!strcmp(key, "nregs"))
        scan_decimal(&rest, &launch->registers);
    else if (!strcmp(key, "cuda stream id"))
        scan_signed_decimal(&rest, &kernel->item.stream);
    else if (!strcmp(key, "shmem base_addr"))
        scan_hex(&rest, &kernel->shared_base);
    else if (!strcmp(key, "local mem base_addr"))
        scan_hex(&rest, &kernel->local_base);
    else
        rest = "";
    if (!strcmp(key, "kernel name") && !parser->name)
        kernel->item.name = parser->name = g_strdup(value);
    else if (!strcmp(key, "binary version"))
        trace_set_meta(trace, "sm_version", value);
    else if (!strcmp(key, "nvbit version"))
        trace_set_meta(trace, "nvbit_version", value);
    else if (!strcmp(key, "accelsim tracer version"))
        note_tracer_version(trace, value);
    return !*rest || fail_input(error, "cannot read '%.40s' as the %s", value, key);
}

static bool end_header(KernelParser *parser, GError **error)
{
    const TraceItem *item = &parser->file.kernel.item;
    parser->in_body = true;
    if (!item->name || !item->launch.grid[0] || !item->launch.block[0])
        return fail_input(error, "expected an Accel-Sim kernel header, with '-kernel name', "
                                 "'-grid dim' and '-block dim'");
    return trace_item_check(item, error);
}

static bool end_warp(const KernelParser *parser, GError **error)
{
    return !parser->instructions_due ||
           fail_input(error, "the warp lacks %" PRIu64 " of the instructions that 'insts' promised",
                      parser->instructions_due);
}

static bool scan_key(const char **cursor, const char *key)
{
    return scan_literal(cursor, key) && scan_literal(cursor, "=");
}

/* A line of a grouped file that is no instruction. */
static bool read_structure(KernelParser *parser, const char *line, GError **error)
{
    const char *cursor = line;
    uint32_t cta[3];
    uint64_t warp = 0;
    if (!end_warp(parser, error))
        return false;
    if (scan_literal(&cursor, "#BEGIN_TB") || scan_literal(&cursor, "#END_TB")) {
        parser->in_block = line[1] == 'B';
        parser->file.is_grouped = true;
        parser->has_cta = parser->has_warp = false;
        return true;
    }
    if (parser->in_block && scan_literal(&cursor, "thread") && scan_key(&cursor, "block") &&
        scan_triple(&cursor, cta) && !*cursor) {
        parser->has_cta = true;
        return accelsim_begin_cta(&parser->file, cta, error);
    }
    if (parser->has_cta && scan_key(&cursor, "warp") && scan_decimal(&cursor, &warp) && !*cursor) {
        parser->has_warp = true;
        return accelsim_begin_warp(&parser->file, warp, error);
    }
    if (parser->has_warp && scan_key(&cursor, "insts") &&
        scan_decimal(&cursor, &parser->instructions_due) && !*cursor)
        return true;
    return g_str_has_prefix(line, "cluster") ||
           fail_input(error,
                      "'%.60s' is malformed or out of place; expected #BEGIN_TB, "
                      "'thread block = X,Y,Z', 'warp = W', 'insts = N', N instructions, #END_TB",
                      line);
}

static bool read_line(KernelParser *parser, char *line, GError **error)
{
    while (is_blank(*line))
        line++;
    bool is_mark =
        *line == '#' && (g_str_has_prefix(line, "#BEGIN_TB") || g_str_has_prefix(line, "#END_TB"));
    if (!*line || (*line == '#' && !is_mark))
        return true;
    if (!parser->in_body && *line == '-')
        return read_header_line(parser, line, error);
    if (!parser->in_body && !end_header(parser, error))
        return false;
    if (!parser->file.is_grouped && !is_mark)
        return accelsim_read_instruction(&parser->file, line, error);
    if (!parser->instructions_due || digit_value(*line) >= 16)
        return read_structure(parser, line, error);
    parser->instructions_due--;
    return accelsim_read_instruction(&parser->file, line, error);
}

/* The tracer ends every line, and a warp's last instruction is EXIT. A raw file has no other mark
 * of its end, and an address that has lost its last digits still parses. */
static bool check_raw_end(const KernelParser *parser, const LineReader *lines, const char *line,
                          GError **error)
{
    Importer *importer = parser->file.importer;
    if (parser->file.is_grouped || !parser->in_body || !line_reader_line_is_unended(lines) ||
        !*skip_blanks(line) || strstr(line, "EXIT"))
        return true;
    if (importer->refuses_doubtful_ends)
        return fail_input(error, "the last line has no ending");
    trace_warn(
        builder_trace(importer->builder),
        "%s: the last line has no ending, so the kernel may be cut short (--salvage leaves it out)",
        line_reader_name(lines));
    return true;
}

static bool read_lines(KernelParser *parser, LineReader *lines, GError **error)
{
    GError *read_error = NULL;
    for (char *line; (line = line_reader_next(lines, &read_error));) {
        g_autoptr(GError) cause = NULL;
        if (!read_line(parser, line, &cause))
            sim_error_set(error, (SimErrorCode)cause->code, "%s%s", cause->message,
                          line_reader_line_is_unended(lines)
                              ? "; the file stops within this line, as if cut short"
                              : "");
        if (cause || !check_raw_end(parser, lines, line, error))
            return fail_at_line(error, lines);
    }
    if (read_error) {
        g_propagate_error(error, read_error);
        return false;
    }
    if (parser->in_block)
        fail_input(error, "the file is cut short: it ends within a thread block");
    else if (parser->in_body || end_header(parser, error))
        return true;
    return fail_at_line(error, lines);
}

/* A .tracez file has a NUL straight after its header. */
static bool is_tracez(const char *head, size_t size)
{
    const char *format = strstr(head, "#traces format");
    const char *after = format ? format + strcspn(format, "\n") : NULL;
    if (strlen(head) == size || *head != '-')
        return false;
    return !after || !after[strspn(after, " \r\n")];
}

static bool read_file(KernelParser *parser, LineReader *lines, GError **error)
{
    const char *path = line_reader_name(lines);
    size_t size = 0;
    const char *head = line_reader_peek(lines, &size, error);
    if (!head)
        return false;
    if (!is_tracez(head, size))
        return read_lines(parser, lines, error);
    g_autoptr(LineReader) header = line_reader_open_memory(path, head, strlen(head));
    parser->file.is_grouped = true;
    return read_lines(parser, header, error) &&
           accelsim_read_tracez_body(&parser->file, path, strlen(head) + 1, error);
}

static uint64_t context_in_name(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *context = strstr(name, "-ctx_");
    return context ? g_ascii_strtoull(context + strlen("-ctx_"), NULL, 16) : 0;
}

bool accelsim_skip_kernel(Importer *importer, const char *path, GError **error)
{
    ImportedKernel kernel = {.item = trace_item(ITEM_KERNEL), .context = context_in_name(path)};
    kernel.item.name = "unread";
    for (int axis = 0; axis < 3; axis++)
        kernel.item.launch.grid[axis] = kernel.item.launch.block[axis] = 1;
    bool put = regrouper_rewind(importer->regrouper, error) &&
               importer_put_kernel(importer, &kernel, 0, error);
    importer_forget(importer);
    return put;
}

bool accelsim_read_kernel(Importer *importer, LineReader *lines, GError **error)
{
    g_autofree KernelParser *parser = g_new0(KernelParser, 1);
    ImportedKernel *kernel = &parser->file.kernel;
    parser->file.importer = importer;
    kernel->item = trace_item(ITEM_KERNEL);
    kernel->context = context_in_name(line_reader_name(lines));
    bool read = read_file(parser, lines, error) && regrouper_rewind(importer->regrouper, error) &&
                (importer_put_kernel(importer, kernel, 0, error) ||
                 fail_at(error, line_reader_name(lines), 0));
    importer_forget(importer);
    g_free(parser->name);
    return read;
}

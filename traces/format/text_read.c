#include "traces/format/text.h"

#include "sim/engine/address_map.h"
#include "traces/builder.h"
#include "traces/format/text_fields.h"
#include "traces/format/text_item.h"

#include <string.h>

typedef struct {
    TraceBuilder *builder;
    bool started;
    uint64_t line;
    AddressMap last_start_by_pc; /* within the current kernel */
    TraceRun runs[MOST_RUNS_PER_ACCESS];
    ParsedItem parsed;
} TextParser;

static inline bool scan_signed(char **cursor, uint64_t *value)
{
    bool negative = **cursor == '-';
    *cursor += negative || **cursor == '+';
    if (!number_scan(cursor, value))
        return false;
    bool fits = *value <= INT64_MAX;
    *value = negative ? 0 - *value : *value;
    return fits;
}

static inline bool scan_after_colon(char **cursor, uint64_t *value)
{
    if (**cursor != ':')
        return false;
    ++*cursor;
    return number_scan(cursor, value);
}

/* `base` is what a signed start is relative to, if anything. */
static bool parse_run(char **cursor, const uint64_t *base, TraceRun *run, GError **error)
{
    const char *text = *cursor;
    bool relative = *text == '+' || *text == '-';
    uint64_t start = 0, bytes = 0, count = 1, stride = 0;
    bool valid = (relative ? scan_signed(cursor, &start) : number_scan(cursor, &start)) &&
                 scan_after_colon(cursor, &bytes);
    if (valid && **cursor == ':')
        valid =
            scan_after_colon(cursor, &count) && *(*cursor)++ == ':' && scan_signed(cursor, &stride);
    if (!valid || (**cursor && !is_blank(**cursor) && **cursor != '#'))
        return fail_input(error, "the run '%.*s' is not START:BYTES or START:BYTES:COUNT:STRIDE",
                          (int)MIN(strcspn(text, " \t"), 80), text);
    if (relative && !base)
        return fail_input(error, "a relative address needs an earlier access with the same PC in "
                                 "this kernel");
    *run = (TraceRun){start + (relative ? *base : 0), count > 1 ? (int64_t)stride : 0,
                      (uint32_t)MIN(bytes, UINT32_MAX), (uint32_t)MIN(count, UINT32_MAX)};
    return true;
}

static bool parse_access(TextParser *parser, OpKind kind, char *cursor, GError **error)
{
    uint64_t pc = 0;
    char *after_pc = cursor;
    if (number_scan(&after_pc, &pc) && is_blank(*after_pc))
        cursor = after_pc;
    else if (!number_next(&cursor, "the PC", &pc, error))
        return false;
    if (pc >= PC_LIMIT)
        return fail_input(error, "the PC is beyond the limit of 2^48");
    uint64_t *last_start = address_map_find(&parser->last_start_by_pc, pc);
    uint32_t count = 0;
    for (; field_follows(&cursor); count++) {
        if (count == MOST_RUNS_PER_ACCESS)
            return fail_input(error, "more runs than the limit of %d", MOST_RUNS_PER_ACCESS);
        if (!parse_run(&cursor, count ? &parser->runs[count - 1].start : last_start,
                       &parser->runs[count], error))
            return false;
    }
    if (!count)
        return fail_input(error, "an access needs at least one run, START:BYTES");
    if (!last_start) {
        last_start = g_new(uint64_t, 1);
        address_map_insert(&parser->last_start_by_pc, pc, last_start);
    }
    *last_start = parser->runs[0].start;
    TraceOp op = op_access(kind, pc, parser->runs, count);
    return builder_add_op(parser->builder, &op, error);
}

static bool add_last_op(TextParser *parser, TraceOp op, char *cursor, GError **error)
{
    return expect_end_of_line(cursor, error) && builder_add_op(parser->builder, &op, error);
}

static bool parse_only_number(char *cursor, const char *what, uint64_t *value, GError **error)
{
    return number_next(&cursor, what, value, error) && expect_end_of_line(cursor, error);
}

static bool parse_version(const char *keyword, char *cursor, GError **error)
{
    uint64_t version = 0;
    if (strcmp(keyword, "umtrace") != 0)
        return fail_input(error,
                          "expected 'umtrace 1', not '%.40s': this is no umsim text trace, "
                          "nor any other format that umsim reads",
                          keyword);
    if (!parse_only_number(cursor, "the version", &version, error))
        return false;
    return version == 1 ||
           fail_input(error,
                      "text trace version %" PRIu64 " is unknown; this umsim reads version 1",
                      version);
}

static bool fail_unknown_item(const char *keyword, GError **error)
{
    static const char *const others[] = {"meta", "cta",     "warp", "r",       "w", "a",
                                         "wait", "compute", "bar",  "gridbar", NULL};
    const char *known[ITEM_KINDS + G_N_ELEMENTS(others)];
    memcpy(known, item_keywords, ITEM_KINDS * sizeof *known);
    memcpy(known + ITEM_KINDS, others, sizeof others);
    return fail_unknown(error, "item", keyword, known);
}

static bool parse_program_item(TextParser *parser, const char *keyword, char *cursor,
                               GError **error)
{
    if (!strcmp(keyword, "meta"))
        return text_meta_parse(cursor, builder_trace(parser->builder), error);
    if (!g_strv_contains(item_keywords, keyword))
        return fail_unknown_item(keyword, error);
    if (!text_item_parse(keyword, cursor, &parser->parsed, error))
        return false;
    if (parser->parsed.item.kind == ITEM_KERNEL) {
        address_map_clear(&parser->last_start_by_pc, g_free);
        address_map_init(&parser->last_start_by_pc);
    }
    parser->parsed.item.line = parser->line;
    return builder_add_item(parser->builder, &parser->parsed.item, error);
}

static bool parse_line(TextParser *parser, char *cursor, GError **error)
{
    if (!field_follows(&cursor))
        return true;
    /* Nearly every line is one of these. */
    if (parser->started && (cursor[0] == 'r' || cursor[0] == 'w') && is_blank(cursor[1]))
        return parse_access(parser, cursor[0] == 'r' ? OP_READ : OP_WRITE, cursor + 2, error);
    const char *keyword = field_next(&cursor, error);
    if (!keyword)
        return false;
    if (!parser->started) {
        parser->started = true;
        return parse_version(keyword, cursor, error);
    }
    if (keyword[0] == 'r' && !keyword[1])
        return parse_access(parser, OP_READ, cursor, error);
    if (keyword[0] == 'w' && !keyword[1])
        return parse_access(parser, OP_WRITE, cursor, error);
    if (keyword[0] == 'a' && !keyword[1])
        return parse_access(parser, OP_ATOMIC, cursor, error);
    uint64_t number = 0;
    if (!strcmp(keyword, "bar"))
        return add_last_op(parser, op_simple(OP_BAR), cursor, error);
    if (!strcmp(keyword, "warp"))
        return parse_only_number(cursor, "the warp", &number, error) &&
               builder_begin_warp(parser->builder, number, error);
    if (!strcmp(keyword, "cta"))
        return parse_only_number(cursor, "the CTA", &number, error) &&
               builder_begin_cta(parser->builder, number, error);
    if (!strcmp(keyword, "wait"))
        return add_last_op(parser, op_simple(OP_WAIT), cursor, error);
    if (!strcmp(keyword, "gridbar"))
        return add_last_op(parser, op_simple(OP_GRIDBAR), cursor, error);
    if (!strcmp(keyword, "compute"))
        return number_next(&cursor, "the duration", &number, error) &&
               add_last_op(parser, op_compute(number), cursor, error);
    return parse_program_item(parser, keyword, cursor, error);
}

static bool parse_lines(TextParser *parser, LineReader *lines, GError **error)
{
    GError *read_error = NULL;
    for (char *line; (line = line_reader_next(lines, &read_error));) {
        parser->line++;
        if (!parse_line(parser, line, error))
            return fail_at_line(error, lines);
    }
    if (read_error) {
        g_propagate_error(error, read_error);
        return false;
    }
    return parser->started || fail_input(error, "%s:1: the trace is empty; expected 'umtrace 1'",
                                         line_reader_name(lines));
}

Trace *text_trace_read(LineReader *lines, GError **error)
{
    g_autoptr(TraceBuilder) builder = builder_new(line_reader_name(lines), "text", error);
    if (!builder)
        return NULL;
    g_autofree TextParser *parser = g_new0(TextParser, 1);
    parser->builder = builder;
    address_map_init(&parser->last_start_by_pc);
    bool parsed = parse_lines(parser, lines, error);
    address_map_clear(&parser->last_start_by_pc, g_free);
    return parsed ? builder_finish(builder, error) : NULL;
}

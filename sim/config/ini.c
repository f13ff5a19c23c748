#include "sim/config/ini.h"

#include <string.h>

/* GKeyFile knows only whole-line `#` comments, and people also type these, and paste no-break
 * spaces. */
static void tidy_outside_quotes(char *line)
{
    bool quoted = false;
    for (char *c = line; *c; c++) {
        quoted ^= *c == '"';
        if (!quoted && *c == *NO_BREAK_SPACE && g_str_has_prefix(c, NO_BREAK_SPACE)) {
            *c = ' ';
            memmove(c + 1, c + 2, strlen(c + 1));
        }
        if (!quoted && (*c == '#' || *c == ';') && (c == line || g_ascii_isspace(c[-1]))) {
            *c = '\0';
            return;
        }
    }
}

static char *unquote(const char *value)
{
    if (!strpbrk(value, "\"'") && !strstr(value, "\u201c"))
        return g_strdup(value);
    g_autoptr(GRegex) item = g_regex_new(
        "(^|,\\s*)(?|\"([^\"]*)\"|'([^']*)'|\u201c(.*?)\u201d)(?=\\s*(,|$))", 0, 0, NULL);
    return g_regex_replace(item, value, -1, 0, "\\1\\2", 0, NULL);
}

typedef struct {
    IniVisitor visit;
    void *user;
    char *section;
    GHashTable *seen; /* "section.key" */
} IniParser;

/* GKeyFile reports no line numbers, so it gets one line at a time, under the current heading. */
static bool parse_line(IniParser *parser, LineReader *lines, const char *line, uint64_t number,
                       GError **error)
{
    bool is_heading = *line == '[';
    if (!g_utf8_validate(line, -1, NULL))
        return fail_input(error, "the line is not UTF-8 text");
    if (!is_heading && !parser->section)
        return fail_input(error, "'%.80s' comes before any [section]", line);
    g_autofree char *text = is_heading ? g_strdup(line) : g_strconcat("[-]\n", line, NULL);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_data(file, text, strlen(text), G_KEY_FILE_KEEP_TRANSLATIONS, NULL))
        return fail_input(error, "'%.80s' is neither [section] nor key = value", line);
    if (is_heading) {
        g_free(parser->section);
        parser->section = g_strstrip(g_key_file_get_start_group(file));
        return true;
    }
    g_auto(GStrv) keys = g_key_file_get_keys(file, "-", NULL, NULL);
    g_autofree char *value = g_key_file_get_value(file, "-", keys[0], NULL);
    if (!g_hash_table_add(parser->seen, g_strconcat(parser->section, ".", keys[0], NULL)))
        return fail_input(error, "%s.%s is given twice", parser->section, keys[0]);
    g_autofree char *unquoted = unquote(value);
    IniEntry entry = {line_reader_name(lines), number, parser->section, keys[0], value, unquoted};
    return parser->visit(parser->user, &entry, error);
}

static bool continues(const char *entry, const char *line)
{
    return g_str_has_suffix(entry, ",") && *line != '[' && (*line == '"' || !strchr(line, '='));
}

bool ini_read(LineReader *lines, IniVisitor visit, void *user, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    IniParser parser = {visit, user, NULL, seen};
    GError *cause = NULL;
    g_autoptr(GString) entry = g_string_new(NULL);
    uint64_t number = 0;
    for (bool more = true; more && !cause;) {
        char *line = line_reader_next(lines, &cause);
        more = line != NULL;
        if (line) {
            tidy_outside_quotes(line);
            g_strstrip(line);
        }
        if (line && continues(entry->str, line)) {
            g_string_append(entry, line);
            continue;
        }
        if (!cause && entry->len && !parse_line(&parser, lines, entry->str, number, &cause))
            fail_at(&cause, line_reader_name(lines), number);
        g_string_assign(entry, line ? line : "");
        number = line_reader_line(lines);
    }
    g_free(parser.section);
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

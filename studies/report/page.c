#include "studies/report/page.h"

#include "sim/io/output_file.h"
#include "studies/report/scripts.h"

#include <string.h>

enum { LONGEST_TEXT = 300 };

/* Without a '<', no name can end the script element that holds it. */
static char *embeddable(const json_t *value)
{
    g_autofree char *text =
        json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(PAGE_DIGITS));
    g_auto(GStrv) pieces = g_strsplit(text, "<", -1);
    return g_strjoinv("\\u003c", pieces);
}

static GString *page_new(const json_t *data)
{
    GString *page = g_string_new(NULL);
    g_autoptr(GString) style = g_string_new(NULL);
    g_autoptr(GString) script = g_string_new(NULL);
    scripts_append_file(page, "page/page.html");
    scripts_append_file(style, "page/page.css");
    scripts_append_figures(script);
    scripts_append_page(script);
    g_autofree char *json = embeddable(data);
    g_string_replace(page, "@STYLE@", style->str, 1);
    g_string_replace(page, "@SCRIPT@", script->str, 1);
    /* Last, since it may hold the other markers. */
    g_string_replace(page, "@DATA@", json, 1);
    return page;
}

size_t page_bytes_of(const json_t *value)
{
    g_autofree char *text = embeddable(value);
    return strlen(text);
}

ssize_t page_room_left(const json_t *data)
{
    g_autoptr(GString) page = page_new(data);
    return PAGE_MOST_BYTES - (ssize_t)page->len;
}

bool page_write(const json_t *data, const char *path, GError **error)
{
    g_autoptr(OutputFile) file = output_file_open(path, error);
    if (!file)
        return false;
    g_autoptr(GString) page = page_new(data);
    fwrite(page->str, 1, page->len, file->stream);
    return output_file_commit(file, error);
}

/* A saved figure is XML, which cannot hold control characters. */
json_t *page_text_up_to(const char *text, unsigned most_letters)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) shown = g_string_new(NULL);
    const char *next = valid;
    for (unsigned length = 0; *next && length < most_letters;
         length++, next = g_utf8_next_char(next)) {
        gunichar letter = g_utf8_get_char(next);
        g_string_append_unichar(shown,
                                g_unichar_iscntrl(letter) || (letter | 1) == 0xffff ? '?' : letter);
    }
    return json_string(g_string_append(shown, *next ? "..." : "")->str);
}

json_t *page_text(const char *text)
{
    return page_text_up_to(text, LONGEST_TEXT);
}

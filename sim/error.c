#include "sim/error.h"

#include <string.h>

enum { LONGEST_COMPARED_NAME = 80, MOST_NAMES_LISTED = 16 };

GQuark sim_error_quark(void)
{
    return g_quark_from_static_string("umsim-error");
}

void sim_error_set(GError **error, SimErrorCode code, const char *format, ...)
{
    if (!error || *error)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* Messages quote input, which may be anything. */
    g_autofree char *printable = g_utf8_make_valid(message, -1);
    for (char *c = printable; *c; c++)
        if (g_ascii_iscntrl(*c) && *c != '\n')
            *c = '?';
    g_autoptr(GString) visible = g_string_new(printable);
    g_string_replace(visible, NO_BREAK_SPACE, "<no-break space>", 0);
    g_set_error_literal(error, SIM_ERROR, (int)code, visible->str);
}

void sim_error_locate(GError **error, const char *file, uint64_t line)
{
    if (line)
        g_prefix_error(error, "%s:%" G_GUINT64_FORMAT ": ", file, line);
    else
        g_prefix_error(error, "%s: ", file);
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b);
    if (length > LONGEST_COMPARED_NAME || strlen(a) > LONGEST_COMPARED_NAME)
        return SIZE_MAX;
    size_t row[LONGEST_COMPARED_NAME + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (g_ascii_tolower(*a) != g_ascii_tolower(b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(replace, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

bool is_slip_for(const char *typed, const char *known)
{
    /* Two letters that change places are two edits. */
    return edit_distance(typed, known) <=
           (strlen(known) > 5 && strlen(typed) == strlen(known) ? 2U : 1U);
}

void sim_error_set_unknown(GError **error, const char *what, const char *typed,
                           const char *const *known)
{
    const char *nearest = NULL;
    size_t best = MAX(2, strlen(typed) / 3) + 1;
    size_t count = 0;
    for (; known[count]; count++) {
        size_t distance = edit_distance(typed, known[count]);
        if (distance < best && distance < strlen(typed)) {
            best = distance;
            nearest = known[count];
        }
    }
    g_autoptr(GString) hint = g_string_new(NULL);
    if (nearest)
        g_string_printf(hint, "; did you mean '%s'?", nearest);
    else if (count <= MOST_NAMES_LISTED)
        for (size_t i = 0; i < count; i++)
            g_string_append_printf(hint, "%s%s", i ? ", " : "; expected one of: ", known[i]);
    sim_error_set(error, SIM_ERROR_INPUT, "unknown %s '%.80s'%s", what, typed, hint->str);
}

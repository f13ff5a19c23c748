/* Hints as CUDA runtime calls that compile under both CUDA 12 and 13. */
#include "studies/advise/hints.h"

#include <string.h>

const char hints_cuda_preamble[] =
    "#if CUDART_VERSION >= 13000\n"
    "#define ON_CPU cudaMemLocation{cudaMemLocationTypeHost, 0}\n"
    "#define ON_GPU(n) cudaMemLocation{cudaMemLocationTypeDevice, n}\n"
    "#else\n"
    "#define ON_CPU cudaCpuDeviceId\n"
    "#define ON_GPU(n) n\n"
    "#endif\n";

/* A name with a dot gets its order too, since a.b and a_b would otherwise be one variable. */
static char *variable_of(const Hint *allocation)
{
    const char *name = allocation->name;
    if (!name || allocation->nth || g_str_has_prefix(name, "allocation") ||
        !g_regex_match_simple("^[A-Za-z][A-Za-z0-9_.]{0,31}$", name, G_REGEX_DOLLAR_ENDONLY, 0))
        return g_strdup_printf("allocation%" PRIu64 "_ptr", allocation->order);
    return strchr(name, '.')
               ? g_strdelimit(g_strdup_printf("%s_ptr%" PRIu64, name, allocation->order), ".", '_')
               : g_strconcat(name, "_ptr", NULL);
}

/* The name is escaped and quoted, so that it can neither end the comment nor continue it. */
static void introduce(GString *text, const Hint *allocation, const char *variable)
{
    g_autofree char *name = allocation->name ? g_strescape(allocation->name, NULL) : NULL;
    g_string_append_printf(text,
                           "// %s is allocation %" PRIu64 "%s%s%s, of %" PRIu64
                           " bytes, from cudaMallocManaged.\n",
                           variable, allocation->order, name ? " (\"" : "", name ? name : "",
                           name ? "\")" : "", allocation->bytes);
}

static void write_call(GString *text, const Hint *hint, const char *variable)
{
    static const char *const advice[] = {"ReadMostly", "PreferredLocation", "AccessedBy"};
    g_string_append(text, hint->kind == HINT_PREFETCH ? "cudaMemPrefetchAsync(" : "cudaMemAdvise(");
    if (hint->offset)
        g_string_append_printf(text, "(char *)%s + %" PRIu64, variable, hint->offset);
    else
        g_string_append(text, variable);
    g_string_append_printf(text, ", %" PRIu64 ", ", hint->bytes);
    if (hint->kind != HINT_PREFETCH)
        g_string_append_printf(text, "cudaMemAdviseSet%s, ", advice[hint->kind - HINT_READ_MOSTLY]);
    if (hint->place == HINT_PLACE_CPU)
        g_string_append(text, "ON_CPU");
    else
        g_string_append_printf(text, "ON_GPU(%d)", hint->place);
    if (hint->kind != HINT_PREFETCH) {
        g_string_append(text, "); // once allocated\n");
        return;
    }
    g_string_append_printf(text, ", 0); // %s launch %" PRIu64, hint->is_after ? "after" : "before",
                           hint->first_launch);
    if (hint->last_launch > hint->first_launch + hint->launch_step)
        g_string_append_printf(text, ", %" PRIu64 ", ...", hint->first_launch + hint->launch_step);
    if (hint->last_launch > hint->first_launch)
        g_string_append_printf(text, " and %" PRIu64, hint->last_launch);
    g_string_append_c(text, '\n');
}

char *hints_cuda(const Hints *hints, bool with_preamble)
{
    GString *text = g_string_new(NULL);
    g_autofree char *variable = NULL;
    bool has_several_gpus = false;
    for (guint i = 0; i < hints->lines->len; i++) {
        const Hint *hint = hint_at(hints, i);
        has_several_gpus |= hint->kind == HINT_PREFETCH && hint->place > 0;
        if (hint->kind == HINT_ALLOCATION) {
            g_free(variable);
            introduce(text, hint, variable = variable_of(hint));
        } else if (hint->kind != HINT_MODULE) {
            write_call(text, hint, variable);
        }
    }
    if (with_preamble && has_several_gpus)
        g_string_prepend(
            text,
            "// Make each prefetch with its GPU current (cudaSetDevice), so that they overlap.\n");
    if (with_preamble && text->len)
        g_string_prepend(text, hints_cuda_preamble);
    return g_string_free(text, FALSE);
}

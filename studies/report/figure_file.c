#include "studies/report/figure_file.h"

#include "sim/io/json_path.h"
#include "sim/io/output_file.h"
#include "studies/report/page.h"
#include "studies/report/scripts.h"

#include <duktape.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(duk_context, duk_destroy_heap)

/* Both ways the JSON is ASCII, since Duktape keeps text in an encoding of its own. */
static const char entry_point[] =
    "(function (request) {"
    "  return JSON.stringify(answerRequest.apply(null, JSON.parse(request)))"
    "    .replace(/[^ -~]/g, function (unit) {"
    "      return '\\\\u' + (0x10000 + unit.charCodeAt(0)).toString(16).slice(1);"
    "    });"
    "})";

/* What answerRequest in figures/files.js gives. */
static json_t *ask_scripts(const json_t *data, const char *view, const char *name, GError **error)
{
    g_autofree char *valid_view = g_utf8_make_valid(view, -1),
                    *valid_name = g_utf8_make_valid(name, -1);
    g_autoptr(json_t) arguments = json_pack("[O, s, s]", data, valid_view, valid_name);
    g_autofree char *request =
        json_dumps(arguments, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(PAGE_DIGITS));
    g_autoptr(GString) script = g_string_new(NULL);
    scripts_append_figures(script);
    g_string_append(g_string_append_c(script, ';'), entry_point);
    g_autoptr(duk_context) engine = duk_create_heap_default();
    bool answered = engine && duk_peval_string(engine, script->str) == 0 &&
                    duk_push_string(engine, request) && duk_pcall(engine, 1) == 0;
    g_autoptr(json_t) answer = answered ? json_loads(duk_get_string(engine, -1), 0, NULL) : NULL;
    if (!answer)
        fail_run(error, "the figure could not be drawn: %s",
                 engine ? duk_safe_to_stacktrace(engine, -1) : "not enough memory");
    else if (json_at(answer, "problems.0"))
        fail_input(error, "these runs have no %.200s", json_text_at(answer, "problems.0"));
    else if (!json_array_size(json_at(answer, "figures")))
        fail_input(error, "no run with a result is in this view");
    else
        return g_steal_pointer(&answer);
    return NULL;
}

json_t *figures_list(const json_t *data, const char *view, GError **error)
{
    g_autoptr(json_t) answer = ask_scripts(data, view, "", error);
    return json_incref(json_object_get(answer, "figures"));
}

static bool fail_unknown_figure(const json_t *figures, const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(figures); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "",
                               json_text_at(json_array_get(figures, i), "name"));
    return fail_input(error, "unknown figure '%.80s'; these runs have: %s", name, names->str);
}

bool figure_write(const json_t *data, const char *view, const char *name, const char *path,
                  json_t *warnings, GError **error)
{
    g_autoptr(json_t) answer = ask_scripts(data, view, name, error);
    if (!answer)
        return false;
    if (json_text_or(answer, "none", NULL))
        return fail_input(error, "%s has nothing to show: %s", name, json_text_at(answer, "none"));
    if (!json_text_or(answer, "svg", NULL))
        return fail_unknown_figure(json_at(answer, "figures"), name, error);
    if (json_text_or(answer, "guessed_run", NULL))
        json_array_append_new(
            warnings,
            json_sprintf(
                "this figure is of one run, and shows %s; --where or --run chooses another",
                json_text_at(answer, "guessed_run")));
    g_autoptr(OutputFile) file = output_file_open(path, error);
    if (!file)
        return false;
    fputs(json_text_at(answer, "svg"), file->stream);
    return output_file_commit(file, error);
}

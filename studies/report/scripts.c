#include "studies/report/scripts.h"

#include "sim/io/embedded_files.h"

extern const EmbeddedFile report_page_files[];

void scripts_append_file(GString *text, const char *path)
{
    const EmbeddedFile *file = embedded_file_find(report_page_files, path);
    g_string_append_len(text, file->bytes, (gssize)file->size);
}

static void append_scripts(GString *text, const char *folder, const char *const *names)
{
    for (; *names; names++) {
        g_autofree char *path = g_strconcat(folder, "/", *names, ".js", NULL);
        scripts_append_file(text, path);
    }
}

void scripts_append_figures(GString *text)
{
    static const char *const names[] = {
        "format", "drawing",       "names",         "charts",      "history", "study", "metrics",
        "view",   "paper_figures", "sweep_figures", "run_figures", "files",   NULL};
    append_scripts(text, "figures", names);
}

void scripts_append_page(GString *text)
{
    static const char *const names[] = {"elements", "sweep", "tables", "run", "main", NULL};
    append_scripts(text, "page", names);
}

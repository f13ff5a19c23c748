#include "studies/report/scripts.h"

#include <gio/gio.h>

/* From glib-compile-resources. */
GResource *umsim_report_page_get_resource(void);

void scripts_append_file(GString *text, const char *path)
{
    g_autofree char *resource = g_strconcat("/", path, NULL);
    g_autoptr(GBytes) bytes =
        g_resource_lookup_data(umsim_report_page_get_resource(), resource, 0, NULL);
    g_string_append_len(text, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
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
    static const char *const names[] = {"format",        "drawing",     "names",   "charts",
                                        "history",       "study",       "metrics", "view",
                                        "sweep_figures", "run_figures", "files",   NULL};
    append_scripts(text, "figures", names);
}

void scripts_append_page(GString *text)
{
    static const char *const names[] = {"elements", "sweep", "tables", "run", "main", NULL};
    append_scripts(text, "page", names);
}

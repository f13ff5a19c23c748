#include "studies/validate/bundled.h"

#include <glib.h>

char *trace_path_in_folder(const char *folder, const char *name)
{
    static const char *const suffixes[] = {"", ".umt", ".umt.txt.zst", ".umt.txt"};
    for (size_t i = 0; folder && i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *path = g_strconcat(folder, G_DIR_SEPARATOR_S, name, suffixes[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* The bundled traces lie in the source tree beside the build folder, or where they were installed.
 */
char *bundled_trace_path(const char *name)
{
    static const char *const places[] = {"../traces/samples",       "../traces/measured",
                                         "../traces/suites",        "../share/umsim/samples",
                                         "../share/umsim/measured", "../share/umsim/suites"};
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *home = g_path_get_dirname(program ? program : ".");
    char *path = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(places) && !path; i++) {
        g_autofree char *folder = g_build_filename(home, places[i], NULL);
        path = trace_path_in_folder(folder, name);
    }
    return path;
}

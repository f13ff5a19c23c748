#include "traces/import/import.h"

#include "traces/import/accelsim.h"
#include "traces/import/memtrace.h"

#include <string.h>

#define ACCELSIM_NAME "accel-sim"

struct ForeignFormat {
    const char *name;
    bool (*recognises)(const char *head);
    bool (*read)(Importer *importer, LineReader *lines, GError **error);
};

static bool is_accelsim_kernel(const char *head)
{
    return g_str_has_prefix(head, "-kernel");
}

static const ForeignFormat formats[] = {
    {ACCELSIM_NAME, is_accelsim_kernel, accelsim_read_kernel},
    {"nvbit-mem-trace", memtrace_is_log, memtrace_read},
    {ACCELSIM_NAME, accelsim_is_command, accelsim_read_list},
};

/* Past a byte-order mark, blank lines and comments. */
static const char *first_content(const char *head)
{
    head += g_str_has_prefix(head, "\xef\xbb\xbf") ? 3 : 0;
    for (head += strspn(head, " \t\r\n"); *head == '#'; head += strspn(head, " \t\r\n"))
        head += strcspn(head, "\r\n");
    return head;
}

const ForeignFormat *foreign_format_of(const char *head)
{
    head = first_content(head);
    for (size_t i = 0; i < G_N_ELEMENTS(formats) && !g_str_has_prefix(head, "umtrace"); i++)
        if (formats[i].recognises(head))
            return &formats[i];
    return NULL;
}

Trace *import_file(const ForeignFormat *format, LineReader *lines, GError **error)
{
    g_autoptr(Importer) importer = importer_new(line_reader_name(lines), format->name, error);
    return importer && format->read(importer, lines, error) ? importer_finish(importer, error)
                                                            : NULL;
}

Trace *import_folder(const char *folder, GError **error)
{
    g_autoptr(Importer) importer = importer_new(folder, ACCELSIM_NAME, error);
    return importer && accelsim_read_folder(importer, folder, error)
               ? importer_finish(importer, error)
               : NULL;
}

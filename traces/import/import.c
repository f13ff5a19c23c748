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

/* With no format, `name` is a folder. `whole` gets the launches that came before any failure. */
static Trace *import_up_to(const ForeignFormat *format, LineReader *lines, const char *name,
                           const ImportOptions *options, uint64_t *whole, GError **error)
{
    g_autoptr(Importer) importer = importer_new(name, format ? format->name : ACCELSIM_NAME, error);
    if (!importer)
        return NULL;
    importer->first_wanted = options->first_launch;
    importer->last_wanted = options->last_launch;
    importer->refuses_doubtful_ends = options->salvage;
    importer->most_launches = *whole;
    bool read =
        format ? format->read(importer, lines, error) : accelsim_read_folder(importer, name, error);
    *whole = importer->launches;
    return read ? importer_finish(importer, error) : NULL;
}

/* A damaged kernel has left its mark on the inferred allocations and on the counts by the time
 * that it fails, so salvage starts again, and stops before it. */
static Trace *import(const ForeignFormat *format, LineReader *lines, const char *name,
                     const ImportOptions *options, GError **error)
{
    g_autoptr(GError) damage = NULL;
    uint64_t whole = UINT64_MAX;
    Trace *trace = import_up_to(format, lines, name, options, &whole, &damage);
    if (trace)
        return trace;
    bool can_salvage = damage->code == SIM_ERROR_INPUT && whole > options->first_launch &&
                       (!format || (format->read == accelsim_read_list &&
                                    g_file_test(name, G_FILE_TEST_IS_REGULAR)));
    if (!can_salvage || !options->salvage) {
        sim_error_set(error, (SimErrorCode)damage->code, "%s%s", damage->message,
                      can_salvage        ? " (--salvage keeps the whole kernels)"
                      : options->salvage ? " (--salvage finds no kernel file that is whole)"
                                         : "");
        return NULL;
    }
    g_autoptr(LineReader) again = format ? line_reader_open(name, error) : NULL;
    trace = again || !format ? import_up_to(format, again, name, options, &whole, error) : NULL;
    if (trace) {
        trace_set_meta(trace, "incomplete", "salvaged");
        trace_warn(trace, "%s; salvaged the %" PRIu64 " whole kernels before it", damage->message,
                   whole);
    }
    return trace;
}

Trace *import_file(const ForeignFormat *format, LineReader *lines, const ImportOptions *options,
                   GError **error)
{
    return import(format, lines, line_reader_name(lines), options, error);
}

Trace *import_folder(const char *folder, const ImportOptions *options, GError **error)
{
    return import(NULL, NULL, folder, options, error);
}

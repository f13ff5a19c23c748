#include "studies/sweep/trace_cache.h"

#include "sim/io/json_path.h"
#include "sim/io/output_file.h"
#include "studies/sweep/folder.h"
#include "traces/trace_file.h"

/* The notes hold what the binary form does not. They are written last, and vouch for the copy. */
static bool keep(const Trace *trace, const char *copy, const char *notes_path, GError **error)
{
    if (!trace || !trace_save(trace, copy, error))
        return false;
    json_t *warnings = json_array();
    for (guint i = 0; i < trace->warnings->len; i++) {
        g_autofree char *warning = g_utf8_make_valid(trace->warnings->pdata[i], -1);
        json_array_append_new(warnings, json_string(warning));
    }
    g_autoptr(json_t) notes =
        json_pack("{s:s, s:o}", "format", trace->format, "warnings", warnings);
    return output_file_write_json(notes_path, notes, error);
}

static Trace *open_kept(const char *copy, const char *notes_path, GError **error)
{
    g_autoptr(json_t) notes = json_load_file(notes_path, 0, NULL);
    Trace *trace = notes ? trace_open(copy, false, error) : NULL;
    if (!trace) {
        fail_run(error, "%s: cannot read", notes_path);
        return NULL;
    }
    trace->format = g_string_chunk_insert(trace->strings, json_text_or(notes, "format", ""));
    const json_t *warnings = json_object_get(notes, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        trace_warn(trace, "%s", json_string_value(json_array_get(warnings, i)));
    return trace;
}

Trace *trace_cache_open(const char *folder, const char *source, bool salvage, const char *launches,
                        Digest *digest, GError **error)
{
    g_autoptr(GPtrArray) files = trace_source_files(source);
    for (guint i = 0; i < files->len; i++)
        if (!digest_add_file(digest, files->pdata[i], folder, error))
            return NULL;
    if (!folder || trace_opens_quickly(source))
        return trace_open_for_launches(source, salvage, launches, error);
    Digest part = DIGEST(digest->text, launches ? launches : "", salvage ? "salvaged" : "");
    g_autofree char *copy = g_strdup_printf("%s/%s.umt", folder, part.text);
    g_autofree char *notes = g_strdup_printf("%s/%s.json", folder, part.text);
    Trace *trace = open_kept(copy, notes, NULL);
    if (trace || !folder_make(folder, error))
        return trace;
    /* Another shard may be importing it now. */
    g_auto(FolderLock) lock = folder_lock(folder, part.text);
    trace = open_kept(copy, notes, NULL);
    if (trace)
        return trace;
    g_autoptr(Trace) imported = trace_open_for_launches(source, salvage, launches, error);
    return keep(imported, copy, notes, error) ? open_kept(copy, notes, error) : NULL;
}

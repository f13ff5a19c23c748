#include "capture/record/call_sites.h"

#include <string.h>

#define RUNTIME_FUNCTION "^(libcudart|_*cuda|cu[A-Z]|nvtx)"

/* A frame is "OFFSET FILE". */
static const char *file_of(const char *frame)
{
    const char *blank = strchr(frame, ' ');
    return blank ? blank + 1 : "";
}

/* Without binutils or symbols, that is all that can be said of it. */
static char *plain_name(const char *frame)
{
    g_autofree char *base = g_path_get_basename(file_of(frame));
    return g_strdup_printf("%s+%.*s", base, (int)strcspn(frame, " "), frame);
}

/* From the two lines of addr2line; "" for a frame of the runtime. */
static char *name_of_frame(const char *frame, const char *function, char *place)
{
    if (g_regex_match_simple(RUNTIME_FUNCTION, function, 0, 0) || strstr(place, "/cuda_runtime"))
        return g_strdup("");
    char *remark = strstr(place, " (discriminator");
    if (remark)
        *remark = '\0';
    if (g_regex_match_simple("^[^?].*:[1-9][0-9]*$", place, 0, 0))
        return g_path_get_basename(place);
    g_autofree char *plain = plain_name(frame);
    return *function == '?'
               ? g_steal_pointer(&plain)
               : g_strdup_printf("%.*s (%s)", (int)strcspn(function, "("), function, plain);
}

/* Takes an address's lines: itself, and two for each function that was inlined there, innermost
 * first. An optimiser inlines the runtime's templates into their callers. */
static char *name_from_lines(const char *frame, char ***lines)
{
    char *name = NULL;
    for (*lines += **lines != NULL; **lines && (*lines)[1] && !g_str_has_prefix(**lines, "0x");
         *lines += 2)
        if (!name || !*name) {
            g_free(name);
            name = name_of_frame(frame, (*lines)[0], (*lines)[1]);
        }
    return name ? name : plain_name(frame);
}

/* One call of addr2line names every frame in a file, since loading a large one takes seconds. */
static void resolve_file(const char *file, const GPtrArray *allocations, GHashTable *names)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "addr2line", "--addresses", "--inlines", "--functions",
                            "--demangle", "--exe", file, NULL);
    for (guint i = 0; i < allocations->len; i++)
        for (GStrv frame = ((RecordedAllocation *)allocations->pdata[i])->frames; *frame; frame++)
            if (!strcmp(file_of(*frame), file) && g_hash_table_insert(names, *frame, NULL)) {
                g_autofree char *offset = g_strndup(*frame, strcspn(*frame, " "));
                g_strv_builder_add(builder, offset);
                g_ptr_array_add(frames, *frame);
            }
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_autofree char *output = NULL;
    g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                 &output, NULL, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(output ? output : "", "\n", -1);
    char **next = lines;
    for (guint i = 0; i < frames->len; i++)
        g_hash_table_insert(names, frames->pdata[i], name_from_lines(frames->pdata[i], &next));
}

void name_allocations(Recording *recording)
{
    static const char *const origins[ORIGIN_RUNTIME + 1] = {
        [ORIGIN_POOL] = " (pool)", [ORIGIN_MAPPED] = " (mapped)", [ORIGIN_MODULE] = " (module)"};
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (guint i = 0; i < recording->allocations->len; i++) {
        const RecordedAllocation *allocation = recording->allocations->pdata[i];
        const char *site = allocation->given_name, *origin = origins[allocation->origin];
        for (GStrv frame = allocation->frames; *frame && (!site || !*site); frame++) {
            if (!g_hash_table_contains(names, *frame))
                resolve_file(file_of(*frame), recording->allocations, names);
            site = g_hash_table_lookup(names, *frame);
        }
        g_autoptr(GString) name = g_string_new(site && *site ? site : "?");
        g_string_append(name, origin ? origin : "");
        if (*allocation->nvtx_ranges)
            g_string_append_printf(name, " [%s]", allocation->nvtx_ranges);
        if (allocation->item != NO_ITEM)
            trace_at(recording->trace, allocation->item)->name =
                g_string_chunk_insert_const(recording->trace->strings, name->str);
    }
}

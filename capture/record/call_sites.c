#include "capture/record/call_sites.h"

#include <string.h>

#define RUNTIME_FUNCTION "^(libcudart|_*cuda|cu[A-Z]|nvtx)"

/* A frame is "OFFSET FILE". Without binutils or symbols, that is all that can be said of it. */
static char *plain_name(const char *frame)
{
    const char *file = frame + strcspn(frame, " ");
    g_autofree char *base = g_path_get_basename(file + (*file != '\0'));
    return g_strdup_printf("%s+%.*s", base, (int)(file - frame), frame);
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

static void resolve_file(const char *file, const GPtrArray *frames, GHashTable *names)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "addr2line", "--functions", "--demangle", "--exe", file, NULL);
    for (guint i = 0; i < frames->len; i++) {
        g_autofree char *offset = g_strndup(frames->pdata[i], strcspn(frames->pdata[i], " "));
        g_strv_builder_add(builder, offset);
    }
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_autofree char *output = NULL;
    g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                 &output, NULL, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(output ? output : "", "\n", -1);
    bool is_resolved = g_strv_length(lines) >= 2 * frames->len;
    for (size_t i = 0; i < frames->len; i++)
        g_hash_table_insert(names, frames->pdata[i],
                            is_resolved
                                ? name_of_frame(frames->pdata[i], lines[2 * i], lines[2 * i + 1])
                                : plain_name(frames->pdata[i]));
}

/* One call of addr2line for each file, since loading a large one takes seconds. */
static GHashTable *resolve_frames(const GPtrArray *allocations)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GHashTable) by_file =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < allocations->len; i++)
        for (GStrv frame = ((RecordedAllocation *)allocations->pdata[i])->frames; *frame; frame++) {
            char *file = *frame + strcspn(*frame, " ");
            if (!*file++ || !g_hash_table_insert(names, *frame, NULL))
                continue;
            if (!g_hash_table_contains(by_file, file))
                g_hash_table_insert(by_file, file, g_ptr_array_new());
            g_ptr_array_add(g_hash_table_lookup(by_file, file), *frame);
        }
    g_hash_table_foreach(by_file, (GHFunc)(void (*)(void))resolve_file, names);
    return names;
}

void name_allocations(Recording *recording)
{
    static const char *const origins[ORIGIN_RUNTIME + 1] = {
        [ORIGIN_POOL] = " (pool)", [ORIGIN_MAPPED] = " (mapped)", [ORIGIN_MODULE] = " (module)"};
    g_autoptr(GHashTable) names = resolve_frames(recording->allocations);
    for (guint i = 0; i < recording->allocations->len; i++) {
        const RecordedAllocation *allocation = recording->allocations->pdata[i];
        const char *site = allocation->given_name, *origin = origins[allocation->origin];
        for (GStrv frame = allocation->frames; *frame && (!site || !*site); frame++)
            site = g_hash_table_lookup(names, *frame);
        g_autoptr(GString) name = g_string_new(site && *site ? site : "?");
        g_string_append(name, origin ? origin : "");
        if (*allocation->nvtx_ranges)
            g_string_append_printf(name, " [%s]", allocation->nvtx_ranges);
        if (allocation->item != NO_ITEM)
            trace_at(recording->trace, allocation->item)->name =
                g_string_chunk_insert_const(recording->trace->strings, name->str);
    }
}

#include "studies/sweep/earlier_results.h"

#include "sim/io/json_path.h"

#include <string.h>

enum { NAME_DIGITS = 8 };

static bool is_finished(const json_t *run)
{
    return !strcmp(json_text_or(run, "status", ""), run_status_names[RUN_OK]);
}

static char *place_of(const json_t *run)
{
    char *place = json_dumps(json_object_get(run, "axes"), JSON_COMPACT | JSON_SORT_KEYS);
    return place ? place : g_strdup("");
}

static size_t count_lost_rows(const Sweep *sweep, const json_t *earlier, const json_t *index,
                              bool is_same_build)
{
    g_autoptr(GHashTable) finished = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t i = 0, lost = 0;
    const json_t *run = NULL;
    json_array_foreach (json_object_get(index, "runs"), i, run)
        g_hash_table_insert(finished, place_of(run), GINT_TO_POINTER(is_finished(run)));
    json_array_foreach (json_object_get(earlier, "runs"), i, run) {
        g_autofree char *place = place_of(run);
        void *is_finished_now = NULL;
        bool is_in_grid = g_hash_table_lookup_extended(finished, place, NULL, &is_finished_now);
        bool can_be_gathered =
            !is_in_grid && is_same_build &&
            folder_has_ended(sweep->options.folder, json_text_or(run, "run", ""));
        lost += is_finished(run) && !is_finished_now && !can_be_gathered;
    }
    return lost;
}

static bool copy_file(const char *from, const char *to, const char *name, GError **error)
{
    g_autofree char *source = g_build_filename(from, name, NULL);
    g_autofree char *target = g_build_filename(to, name, NULL);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    g_autoptr(GError) cause = NULL;
    return !g_file_get_contents(source, &bytes, &size, NULL) ||
           g_file_set_contents(target, bytes, (gssize)size, &cause) ||
           fail_run(error, "%s", cause->message);
}

bool keep_earlier_results(const Sweep *sweep, const json_t *index, GError **error)
{
    const char *folder = sweep->options.folder;
    g_autofree char *table = g_build_filename(folder, "results.csv", NULL);
    g_autoptr(json_t) earlier = folder_read_index(folder);
    bool is_same_build = !strcmp(json_text_or(earlier, "build", ""), sweep->build.text);
    size_t lost = count_lost_rows(sweep, earlier, index, is_same_build);
    if (!g_file_test(table, G_FILE_TEST_EXISTS) || (earlier && !lost))
        return true;
    g_autofree char *loss =
        !earlier
            ? g_strdup("results.csv has no sweep.json beside it, so its rows cannot be reused")
            : g_strdup_printf("%zu finished runs of results.csv cannot be reused, since %s", lost,
                              is_same_build
                                  ? "their inputs have changed, or their files in runs/ are gone"
                                  : "another build of umsim or of a plug-in made them");
    if (sweep->options.only_gathers)
        return fail_run(error, "%s: %s; nothing was written", folder, loss);
    Digest digest = DIGEST("");
    if (!digest_add_file(&digest, table, NULL, error))
        return false;
    g_autofree char *copy = g_strdup_printf("%s/earlier/%.*s", folder, NAME_DIGITS, digest.text);
    warn(sweep->warnings, "%s; the table is kept in %s", loss, copy);
    return folder_make(copy, error) && copy_file(folder, copy, "results.csv", error) &&
           copy_file(folder, copy, "sweep.json", error);
}

#include "studies/sweep/grid.h"

#include "models/setup/policy_choice.h"
#include "models/setup/presets.h"
#include "sim/config/ini.h"
#include "studies/sweep/suites.h"
#include "studies/sweep/values.h"

#include <string.h>

/* Short for keys of [run]. */
static const char *const run_entries[] = {"gpus",  "oversub",  "warmup",   "spread",       "seed",
                                          "seeds", "pressure", "fidelity", "skip_repeats", NULL};

static const char *const sweep_entries[] = {
    "trace",        "system", "policy", "config",  "kernels",     "repeat",   "gpus",
    "oversub",      "warmup", "spread", "seed",    "seeds",       "pressure", "fidelity",
    "skip_repeats", "pair",   "plugin", "timeout", "description", NULL};

typedef struct {
    SweepGrid *grid;
    char *folder;
    GPtrArray *pairs;
    uint64_t pairs_line;
} Reader;

static void axis_free(void *data)
{
    Axis *axis = data;
    g_free(axis->name);
    g_free(axis->key);
    g_free(axis->origin);
    g_ptr_array_unref(axis->texts);
    g_ptr_array_unref(axis->paths);
    g_free(axis);
}

void sweep_grid_free(SweepGrid *grid)
{
    g_ptr_array_unref(grid->axes);
    g_ptr_array_unref(grid->plugins);
    g_ptr_array_unref(grid->fixed);
    warnings_clear(&grid->warnings);
    g_free(grid);
}

static Axis *find_axis(const SweepGrid *grid, const char *name)
{
    for (guint i = 0; i < grid->axes->len; i++) {
        Axis *axis = grid->axes->pdata[i];
        if (!strcmp(axis->name, name) || !g_strcmp0(axis->key, name))
            return axis;
    }
    return NULL;
}

const Axis *sweep_grid_axis(const SweepGrid *grid, const char *name)
{
    return find_axis(grid, name);
}

static Axis *add_axis(SweepGrid *grid, const char *name, const char *key)
{
    Axis *axis = g_new0(Axis, 1);
    axis->name = g_strdup(name);
    axis->key = g_strdup(key);
    axis->texts = g_ptr_array_new_with_free_func(g_free);
    axis->paths = g_ptr_array_new_with_free_func(g_free);
    axis->leader = grid->axes->len;
    g_ptr_array_add(grid->axes, axis);
    return axis;
}

static char *find_value(const Axis *axis, const char *folder, const char *text)
{
    if (!strcmp(axis->name, "system"))
        return values_find_preset(folder, "systems", text);
    if (!strcmp(axis->name, "policy"))
        return values_find_preset(folder, "policies", text);
    return strcmp(axis->name, "config") ? g_strdup(text) : values_find_file(folder, text);
}

static bool set_values(Axis *axis, const GPtrArray *values, const char *folder, const char *origin,
                       uint64_t line, GError **error)
{
    g_free(axis->origin);
    axis->origin = g_strdup(origin);
    axis->line = line;
    g_ptr_array_set_size(axis->texts, 0);
    g_ptr_array_set_size(axis->paths, 0);
    for (guint i = 0; i < values->len; i++) {
        if (strcmp(axis->name, "trace") != 0) {
            g_ptr_array_add(axis->texts, g_utf8_make_valid(values->pdata[i], -1));
            g_ptr_array_add(axis->paths, find_value(axis, folder, values->pdata[i]));
        } else if (g_str_has_prefix(values->pdata[i], SUITE_PREFIX)) {
            if (!suite_find_traces((char *)values->pdata[i] + strlen(SUITE_PREFIX), axis->texts,
                                   axis->paths, error))
                return false;
        } else if (!values_find_traces(folder, values->pdata[i], axis->texts, axis->paths, error)) {
            return false;
        }
    }
    return true;
}

static bool read_entry(void *user, const IniEntry *entry, GError **error)
{
    Reader *reader = user;
    SweepGrid *grid = reader->grid;
    bool is_own = !strcmp(entry->section, "sweep");
    g_autofree char *name =
        is_own ? g_strdup(entry->key) : g_strconcat(entry->section, ".", entry->key, NULL);
    if (is_own && !g_strv_contains(sweep_entries, name) && !strchr(name, '.'))
        return fail_unknown(error, "entry of [sweep]", name, sweep_entries);
    if (!strcmp(name, "description"))
        return true;
    g_autoptr(GPtrArray) values = values_split(entry->value, error);
    if (!values)
        return false;
    if (values_may_be_one_number(entry->value))
        warn(&grid->warnings,
             "%s:%" PRIu64 ": %s is taken as two values; a number has no separator of thousands",
             entry->file, entry->line, entry->value);
    if (!strcmp(name, "timeout"))
        return values->len == 1
                   ? quantity_parse(values->pdata[0], UNIT_TIME, &grid->timeout_ps, error)
                   : fail_input(error, "timeout takes one value");
    if (!strcmp(name, "pair")) {
        reader->pairs = g_steal_pointer(&values);
        reader->pairs_line = entry->line;
        return true;
    }
    if (!strcmp(name, "plugin")) {
        for (guint i = 0; i < values->len; i++)
            g_ptr_array_add(grid->plugins, values_find_file(reader->folder, values->pdata[i]));
        return true;
    }
    g_autofree char *key = g_strv_contains(run_entries, name) ? g_strconcat("run.", name, NULL)
                           : strchr(name, '.')                ? g_strdup(name)
                                                              : NULL;
    if (key && find_axis(grid, key))
        return fail_input(error, "%s is given twice", key);
    return set_values(add_axis(grid, name, key), values, reader->folder, entry->file, entry->line,
                      error);
}

static bool replace_axis(SweepGrid *grid, const char *name, const char *list, GError **error)
{
    if (!list)
        return true;
    g_autofree char *option = g_strconcat("--", name, NULL);
    g_autoptr(GPtrArray) values = values_split(list, error);
    Axis *axis = find_axis(grid, name);
    return (values &&
            set_values(axis ? axis : add_axis(grid, name, NULL), values, ".", option, 0, error)) ||
           fail_at(error, option, 0);
}

static bool apply_changes(SweepGrid *grid, const GridChanges *changes, GError **error)
{
    for (guint i = 0; changes->overrides && i < changes->overrides->len; i++) {
        const Override *change = changes->overrides->pdata[i];
        Axis *axis = change->key ? find_axis(grid, change->key) : NULL;
        g_autoptr(GPtrArray) value = g_ptr_array_new();
        g_ptr_array_add(value, change->value);
        if (axis && axis->key)
            set_values(axis, value, ".", change->origin, change->line, NULL);
        else
            overrides_add(grid->fixed, change->key, change->value, change->origin, change->line);
    }
    for (char *const *path = changes->plugins; path && *path; path++)
        g_ptr_array_add(grid->plugins, g_strdup(*path));
    return replace_axis(grid, "system", changes->system, error) &&
           replace_axis(grid, "policy", changes->policy, error) &&
           replace_axis(grid, "kernels", changes->kernels, error) &&
           replace_axis(grid, "repeat", changes->repeat, error);
}

static bool fail_unknown_axis(const SweepGrid *grid, const char *name, GError **error)
{
    g_autofree const char **names = g_new0(const char *, grid->axes->len + 1);
    for (guint i = 0; i < grid->axes->len; i++)
        names[i] = ((const Axis *)grid->axes->pdata[i])->name;
    return fail_unknown(error, "axis", name, names);
}

/* An axis of one value goes with any other. */
static bool pair_axes(SweepGrid *grid, const char *group, GPtrArray *paired, GError **error)
{
    g_auto(GStrv) names = g_strsplit(group, "+", -1);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    unsigned leader = G_MAXUINT;
    if (g_strv_length(names) < 2)
        return fail_input(error, "join the axes that advance together with '+', as in %s",
                          "'pair = trace + gpus'");
    for (char **name = names; *name; name++) {
        Axis *axis = find_axis(grid, g_strstrip(*name));
        if (!axis)
            return fail_unknown_axis(grid, *name, error);
        if (g_ptr_array_find(paired, axis, NULL))
            return fail_input(error, "%s is paired twice", *name);
        g_ptr_array_add(paired, axis);
        if (axis->texts->len == 1)
            continue;
        const Axis *first = members->len ? members->pdata[0] : axis;
        if (first->texts->len != axis->texts->len)
            return fail_input(error, "%s has %u values and %s has %u, so they cannot be paired",
                              first->name, first->texts->len, axis->name, axis->texts->len);
        g_ptr_array_add(members, axis);
        leader = MIN(leader, axis->leader);
    }
    for (guint i = 0; i < members->len; i++)
        ((Axis *)members->pdata[i])->leader = leader;
    return true;
}

/* Runs are told apart by their axes. */
static bool refuse_repeats(const SweepGrid *grid, unsigned leader, GError **error)
{
    const Axis *first = grid->axes->pdata[leader];
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint value = 0; value < first->texts->len; value++) {
        GString *texts = g_string_new(first->texts->pdata[value]);
        for (guint i = leader + 1; i < grid->axes->len; i++) {
            const Axis *axis = grid->axes->pdata[i];
            if (axis->leader == leader)
                g_string_append_printf(texts, " with %s", (char *)axis->texts->pdata[value]);
        }
        char *text = g_string_free(texts, FALSE);
        if (!g_hash_table_add(seen, text)) {
            fail_input(error, "%s lists %s twice", first->name, text);
            return fail_at(error, first->origin, first->line);
        }
    }
    return true;
}

static bool count_runs(SweepGrid *grid, const char *path, GError **error)
{
    grid->runs = 1;
    for (guint i = grid->axes->len; i-- > 0;) {
        Axis *axis = grid->axes->pdata[i];
        if (axis->leader != i)
            continue;
        axis->stride = grid->runs;
        grid->runs *= axis->texts->len;
        if (grid->runs > GRID_MOST_RUNS)
            return fail_input(error, "%s: the grid has more runs than the limit of %d", path,
                              GRID_MOST_RUNS);
        if (!refuse_repeats(grid, i, error))
            return false;
    }
    for (guint i = 0; i < grid->axes->len; i++) {
        Axis *axis = grid->axes->pdata[i];
        axis->stride = ((const Axis *)grid->axes->pdata[axis->leader])->stride;
    }
    return true;
}

SweepGrid *sweep_grid_read(const char *path, const GridChanges *changes, GError **error)
{
    g_autoptr(SweepGrid) grid = g_new(SweepGrid, 1);
    *grid = (SweepGrid){g_ptr_array_new_with_free_func(axis_free),
                        g_ptr_array_new_with_free_func(g_free), overrides_new(),
                        .warnings = warnings_new()};
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(LineReader) lines = line_reader_open(path, error);
    Reader reader = {grid, folder, NULL, 0};
    bool valid =
        lines && ini_read(lines, read_entry, &reader, error) && apply_changes(grid, changes, error);
    g_autoptr(GPtrArray) pairs = reader.pairs;
    g_autoptr(GPtrArray) paired = g_ptr_array_new();
    if (valid && !find_axis(grid, "trace"))
        valid = fail_input(error, "%s: there is no 'trace = ...' under [sweep]", path);
    for (guint i = 0; valid && pairs && i < pairs->len; i++)
        valid = pair_axes(grid, pairs->pdata[i], paired, error) ||
                fail_at(error, path, reader.pairs_line);
    return valid && count_runs(grid, path, error) ? g_steal_pointer(&grid) : NULL;
}

const char *sweep_grid_text(const SweepGrid *grid, size_t run, const char *name,
                            const char *otherwise)
{
    const Axis *axis = find_axis(grid, name);
    return axis ? axis_text(axis, run) : otherwise;
}

char *sweep_grid_describe_run(const SweepGrid *grid, size_t run)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < grid->axes->len; i++) {
        const Axis *axis = grid->axes->pdata[i];
        if (axis->texts->len > 1 || grid->runs == 1)
            g_string_append_printf(text, "%s%s=%s", text->len ? " " : "", axis->name,
                                   axis_text(axis, run));
    }
    return g_string_free(text, FALSE);
}

static bool check_value(const Setup *setup, const Axis *axis, const char *value, Config *config,
                        GError **error)
{
    if (axis->key)
        return config_set(config, axis->key, value, axis->origin, axis->line, error);
    if (!strcmp(axis->name, "system"))
        return setup_apply_system(config, value, NULL, error);
    if (!strcmp(axis->name, "policy"))
        return setup_apply_policy(setup, config, value, error);
    return strcmp(axis->name, "config") != 0 || preset_apply_file(config, value, error);
}

bool sweep_grid_check_values(const SweepGrid *grid, const Setup *setup, GError **error)
{
    g_autoptr(Config) config =
        setup_configure(setup, DEFAULT_SYSTEM, DEFAULT_POLICY, grid->fixed, error);
    for (guint i = 0; config && i < grid->axes->len; i++) {
        const Axis *axis = grid->axes->pdata[i];
        for (guint value = 0; value < axis->paths->len; value++)
            if (!check_value(setup, axis, axis->paths->pdata[value], config, error))
                return fail_at(error, axis->origin, axis->line);
    }
    return config != NULL;
}

Config *sweep_grid_configure(const SweepGrid *grid, const Setup *setup, size_t run, GError **error)
{
    const Axis *system = find_axis(grid, "system"), *policy = find_axis(grid, "policy"),
               *file = find_axis(grid, "config");
    g_autoptr(GPtrArray) overrides = overrides_new();
    if (file)
        overrides_add(overrides, NULL, axis_path(file, run), file->origin, file->line);
    for (guint i = 0; i < grid->fixed->len; i++) {
        const Override *fixed = grid->fixed->pdata[i];
        overrides_add(overrides, fixed->key, fixed->value, fixed->origin, fixed->line);
    }
    for (guint i = 0; i < grid->axes->len; i++) {
        const Axis *axis = grid->axes->pdata[i];
        if (axis->key)
            overrides_add(overrides, axis->key, axis_text(axis, run), axis->origin, axis->line);
    }
    return setup_configure(setup, system ? axis_path(system, run) : DEFAULT_SYSTEM,
                           policy ? axis_path(policy, run) : DEFAULT_POLICY, overrides, error);
}

#include "studies/papers/claim.h"

#include "models/setup/presets.h"
#include "sim/config/ini.h"

#include <string.h>

#define PROGRAM_PREFIX "program."

static const char *const keys[CLAIM_KEYS + 2] = {
    "design",   "source",       "workloads",      "metric",      "claimed", "system",
    "baseline", "ceiling",      "policy",         "set",         "real",    "cause",
    "probe",    "probe_policy", "probe_baseline", "program.NAME"};

static Claim *claim_new(const char *name, bool is_built_in)
{
    Claim claim = {g_intern_string(name), is_built_in,
                   .programs = g_array_new(FALSE, FALSE, sizeof(Clause))};
    return g_memdup2(&claim, sizeof claim);
}

static void claim_free(void *claim)
{
    g_array_unref(((Claim *)claim)->programs);
    g_free(claim);
}

/* The first of the sections is [paper]. */
static Claim *section_named(GPtrArray *sections, const char *name)
{
    const Claim *paper = sections->pdata[0];
    for (guint i = 0; i < sections->len; i++)
        if (!g_ascii_strcasecmp(((const Claim *)sections->pdata[i])->name, name))
            return sections->pdata[i];
    g_ptr_array_add(sections, claim_new(name, paper->is_built_in));
    return sections->pdata[sections->len - 1];
}

static bool read_entry(void *sections, const IniEntry *entry, GError **error)
{
    static const char *const kinds[] = {"own", "some", "stand-ins", NULL};
    Claim *claim = section_named(sections, entry->section);
    g_autofree char *text = g_utf8_make_valid(entry->unquoted, -1);
    Clause clause = {g_intern_string(entry->key), g_intern_string(text),
                     g_intern_string(entry->file), entry->line};
    if (!*text)
        return fail_input(error, "%s has no value", entry->key);
    if (!g_ascii_strncasecmp(entry->key, PROGRAM_PREFIX, strlen(PROGRAM_PREFIX))) {
        clause.key += strlen(PROGRAM_PREFIX);
        g_array_append_val(claim->programs, clause);
        return true;
    }
    ClaimKey key = 0;
    while (key < CLAIM_KEYS && g_ascii_strcasecmp(keys[key], entry->key) != 0)
        key++;
    if (key == CLAIM_KEYS)
        return fail_unknown(error, "key", entry->key, keys);
    if (key == CLAIM_WORKLOADS && !g_strv_contains(kinds, text))
        return fail_unknown(error, "kind of workloads", text, kinds);
    claim->clauses[key] = clause;
    return key != CLAIM_CLAIMED || speedup_parse(text, &(double){0}, error);
}

static bool inherit(Claim *claim, const Claim *paper, const char *file, GError **error)
{
    for (ClaimKey key = 0; key < CLAIM_KEYS; key++) {
        if (!claim->clauses[key].text)
            claim->clauses[key] = paper->clauses[key];
        if (!claim->clauses[key].text && key < CLAIM_POLICY)
            return fail_input(error, "%s: [%s] has no '%s', and neither has [paper]", file,
                              claim->name, keys[key]);
    }
    if (!claim->clauses[CLAIM_POLICY].text)
        claim->clauses[CLAIM_POLICY] = claim->clauses[CLAIM_DESIGN];
    if (!claim->programs->len)
        g_array_append_vals(claim->programs, paper->programs->data, paper->programs->len);
    return claim->programs->len ||
           fail_input(error, "%s: [%s] has no '" PROGRAM_PREFIX "NAME', and neither has [paper]",
                      file, claim->name);
}

static bool read_paper(LineReader *lines, const char *file, bool is_built_in, GPtrArray *claims,
                       GError **error)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func(claim_free);
    g_ptr_array_add(sections, claim_new("paper", is_built_in));
    if (!lines || !ini_read(lines, read_entry, sections, error))
        return false;
    if (sections->len == 1)
        return fail_input(error, "%s: there is no claim; each is a section beside [paper]", file);
    while (sections->len > 1) {
        if (!inherit(sections->pdata[1], sections->pdata[0], file, error))
            return false;
        g_ptr_array_add(claims, g_ptr_array_steal_index(sections, 1));
    }
    return true;
}

static bool keep_only(GPtrArray *claims, const char *pattern, GError **error)
{
    g_autoptr(GPtrArray) designs = g_ptr_array_new();
    g_autofree char *folded = g_ascii_strdown(pattern, -1);
    for (guint i = 0; i < claims->len;) {
        char *design = g_ascii_strdown(((Claim *)claims->pdata[i])->clauses[CLAIM_DESIGN].text, -1);
        if (!g_ptr_array_find_with_equal_func(designs, design, g_str_equal, NULL))
            g_ptr_array_add(designs, GSIZE_TO_POINTER((gsize)g_intern_string(design)));
        if (g_pattern_match_simple(folded, design))
            i++;
        else
            g_ptr_array_remove_index(claims, i);
        g_free(design);
    }
    g_ptr_array_add(designs, NULL);
    return claims->len ||
           fail_unknown(error, "design", pattern, (const char *const *)designs->pdata);
}

GPtrArray *claims_read(const char *path, const char *only, GError **error)
{
    g_autoptr(GPtrArray) claims = g_ptr_array_new_with_free_func(claim_free);
    g_auto(GStrv) names = path ? g_strdupv((char *[]){GSIZE_TO_POINTER((gsize)path), NULL})
                               : builtin_folder_list("papers");
    for (GStrv name = names; *name; name++) {
        g_autofree char *file = g_strconcat(path ? "" : "papers/", *name, NULL);
        g_autoptr(LineReader) lines =
            path ? line_reader_open(file, error) : builtin_file_open(file);
        if (!read_paper(lines, file, !path, claims, error))
            return NULL;
    }
    return !only || keep_only(claims, only, error) ? g_steal_pointer(&claims) : NULL;
}

bool speedup_parse(const char *text, double *speedup, GError **error)
{
    uint64_t millionths = 0;
    if (strchr(text, '%'))
        return fail_input(error, "a speed-up is a ratio, such as 1.6 for a gain of 60%%");
    if (!quantity_parse(text, UNIT_RATIO, &millionths, error))
        return false;
    *speedup = (double)millionths / MILLIONTHS;
    return millionths || fail_input(error, "a speed-up must be above 0");
}

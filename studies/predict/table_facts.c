#include "studies/predict/table_facts.h"

#include "models/setup/presets.h"
#include "sim/config/ini.h"

#include <math.h>
#include <string.h>

const char *const column_role_names[] = {"machine", "kernel", "time", "size", "ignore", NULL};
static const char *const work_names[] = {"threads", "compute", "shared", "global", NULL};

bool parse_magnitude(const char *text, double *value)
{
    char *end = NULL;
    *value = g_ascii_strtod(text, &end);
    return end != text && !*end && isfinite(*value) && *value >= 0;
}

/* A sum of terms such as 3, n, 2 n or 0.5 n^2. */
static bool evaluate(const char *polynomial, double n, double *sum)
{
    *sum = 0;
    for (const char *at = polynomial;; at++) {
        at += strspn(at, " \t");
        char *end = NULL;
        bool has_factor = g_ascii_isdigit(*at);
        double term = has_factor ? g_ascii_strtod(at, &end) : 1;
        at = has_factor ? end + strspn(end, " \t*") : at;
        if (*at == 'n' && at[1] == '^' && g_ascii_isdigit(at[2])) {
            term *= pow(n, g_ascii_strtod(at + 2, &end));
            at = end;
        } else if (*at == 'n') {
            term *= n;
            at++;
        } else if (!has_factor) {
            return false;
        }
        *sum += term;
        at += strspn(at, " \t");
        if (*at != '+')
            return !*at;
    }
}

static void set_columns(TableFacts *facts, ColumnRole role, const char *names)
{
    g_strfreev(facts->columns[role]);
    facts->columns[role] = g_strsplit(names, ",", -1);
    for (GStrv name = facts->columns[role]; *name; name++)
        g_strstrip(*name);
}

static json_t *member(json_t *family, const char *section)
{
    const char *name = strchr(section, '.') + 1;
    if (!json_object_get(family, name))
        json_object_set_new(family, name, json_object());
    return json_object_get(family, name);
}

static bool take_entry(void *user, const IniEntry *entry, GError **error)
{
    TableFacts *facts = user;
    double value = 0;
    if (g_str_has_prefix(entry->section, "machine.")) {
        if (!parse_magnitude(entry->unquoted, &value))
            return fail_input(error, "'%.80s' is no plain number", entry->unquoted);
        json_object_set_new(member(facts->machines, entry->section), entry->key, json_real(value));
        return true;
    }
    if (g_str_has_prefix(entry->section, "kernel.")) {
        if (!g_strv_contains(work_names, entry->key))
            return fail_unknown(error, "key", entry->key, work_names);
        if (!evaluate(entry->unquoted, 1, &value))
            return fail_input(error, "'%.80s' is no sum of terms such as 2 n^2", entry->unquoted);
        json_object_set_new(member(facts->kernels, entry->section), entry->key,
                            json_string(entry->unquoted));
        return true;
    }
    if (strcmp(entry->section, "columns") != 0)
        return fail_input(error, "expected [columns], [machine.NAME] or [kernel.NAME]");
    for (ColumnRole role = 0; role < ROLES; role++)
        if (!strcmp(entry->key, column_role_names[role])) {
            set_columns(facts, role, entry->unquoted);
            return true;
        }
    return fail_unknown(error, "key", entry->key, column_role_names);
}

bool table_facts_read(TableFacts *facts, const char *name, GError **error)
{
    static const char *const usual[ROLES] = {"machine, gpu, gpu_name", "kernel, program, name",
                                             "time_s, duration, measured_s", "size, input_size",
                                             ""};
    for (ColumnRole role = 0; role < ROLES; role++)
        set_columns(facts, role, usual[role]);
    facts->machines = json_object();
    facts->kernels = json_object();
    if (!name)
        return true;
    g_autofree char *preset = g_strdup_printf("facts/%s.ini", name);
    g_autoptr(LineReader) lines = builtin_file_open(preset);
    lines = lines ? lines : line_reader_open(name, error);
    return lines && ini_read(lines, take_entry, facts, error);
}

void table_facts_clear(TableFacts *facts)
{
    for (ColumnRole role = 0; role < ROLES; role++)
        g_strfreev(facts->columns[role]);
    json_decref(facts->machines);
    json_decref(facts->kernels);
}

bool table_facts_work(const TableFacts *facts, const char *kernel, double size, BspWork *work)
{
    const json_t *polynomials = json_object_get(facts->kernels, kernel);
    double values[] = {1, 0, 0, 0};
    for (size_t i = 0; work_names[i]; i++)
        if (json_object_get(polynomials, work_names[i]))
            evaluate(json_string_value(json_object_get(polynomials, work_names[i])), size,
                     &values[i]);
    *work = (BspWork){.compute_cycles = values[0] * values[1],
                      .shared_accesses = values[0] * values[2],
                      .memory_accesses = values[0] * values[3]};
    return polynomials;
}

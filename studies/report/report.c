#include "studies/report/report.h"

#include "sim/io/json_path.h"
#include "studies/compare/seed_ranges.h"
#include "studies/compare/speedup.h"
#include "studies/report/findings.h"
#include "studies/report/page.h"
#include "studies/report/run_detail.h"

#include <math.h>
#include <string.h>

/* So that a sweep of many runs still shows some in detail. */
enum { LEAST_ROOM_FOR_DETAILS = 400000, MOST_RUNS = 50000 };

/* The columns that figures/metrics.js may use. */
static const char *const column_patterns[] = {
    "time_ns",
    "job_time_ns",
    "kernel_time_ns",
    "faults.gpu",
    "faults.cpu",
    "migration.*.bytes",
    "moved.bytes",
    "evictions.*bytes",
    "accesses.total",
    "accesses.remote_*",
    "stalls.*_ns",
    "driver.*_ns",
    "energy.*_nj",
    "fault_latency.mean_ns",
    "fault_latency.stages.*",
    "mpki.last_tlb",
    "mpki.faults",
};

/* These follow them, for a run whose figures vary over seeds. */
static const char *const interval_columns[] = {"speedup.low", "speedup.high", "seeds.least_ns",
                                               "seeds.most_ns"};

/* What must not change with the filters: the number of each row, and of each value's colour. */
typedef struct {
    GHashTable *rows;
    json_t *styles; /* by axis, then by value */
} Numbering;

typedef struct {
    const RunSet *set;
    const Speedups *speedups;
    const SeedRanges *ranges;
    const Numbering *numbering;
    GPtrArray *sources; /* the column that each of the page's comes from */
} Report;

static json_int_t number_of(json_t *numbers, const char *text)
{
    if (!json_object_get(numbers, text))
        json_object_set_new(numbers, text, json_integer((json_int_t)json_object_size(numbers)));
    return json_integer_value(json_object_get(numbers, text));
}

static Numbering numbering_new(const RunSet *set)
{
    Numbering numbering = {g_hash_table_new(NULL, NULL), json_array()};
    for (unsigned axis = 0; axis < set->axis_count; axis++)
        json_array_append_new(numbering.styles, json_object());
    for (guint row = 0; row < set->rows->len; row++) {
        g_hash_table_insert(numbering.rows, set->rows->pdata[row], GUINT_TO_POINTER(row));
        for (unsigned axis = 0; axis < set->axis_count; axis++)
            number_of(json_array_get(numbering.styles, axis),
                      run_set_text(set, row, run_set_column(set, axis)));
    }
    return numbering;
}

static void numbering_clear(Numbering *numbering)
{
    g_hash_table_unref(numbering->rows);
    json_decref(numbering->styles);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Numbering, numbering_clear)

static guint row_number(const Report *report, guint row)
{
    return GPOINTER_TO_UINT(
        g_hash_table_lookup(report->numbering->rows, report->set->rows->pdata[row]));
}

/* Null unless the values are all quantities of one kind. */
static json_t *magnitudes_json(const json_t *values)
{
    static const Unit units[] = {UNIT_RATIO, UNIT_BYTES, UNIT_TIME, UNIT_BANDWIDTH, UNIT_FREQUENCY};
    for (size_t unit = 0; unit < G_N_ELEMENTS(units); unit++) {
        g_autoptr(json_t) magnitudes = json_array();
        uint64_t value = 0;
        for (size_t i = 0; i < json_array_size(values); i++)
            if (quantity_parse(json_string_value(json_array_get(values, i)), units[unit], &value,
                               NULL))
                json_array_append_new(magnitudes, json_integer((json_int_t)value));
        if (json_array_size(magnitudes) == json_array_size(values))
            return g_steal_pointer(&magnitudes);
    }
    return json_null();
}

/* Gives each run its position on the axis. */
static json_t *axis_json(const Report *report, unsigned axis, json_t *runs)
{
    const char *name = run_set_column(report->set, axis);
    g_autoptr(json_t) positions = json_object();
    json_t *values = json_array(), *styles = json_array();
    for (guint row = 0; row < report->set->rows->len; row++) {
        const char *text = run_set_text(report->set, row, name);
        if (!json_object_get(positions, text)) {
            json_array_append_new(values, page_text(text));
            json_array_append(
                styles, json_object_get(json_array_get(report->numbering->styles, axis), text));
        }
        json_array_append_new(json_array_get(json_array_get(runs, row), 1),
                              json_integer(number_of(positions, text)));
    }
    return json_pack("{s:o, s:o, s:o, s:o}", "name", page_text(name), "values", values, "styles",
                     styles, "magnitudes", magnitudes_json(values));
}

static json_t *figure_json(double value)
{
    value = CLAMP(value, 0, 0x1p62);
    return value == floor(value) ? json_integer((json_int_t)value) : json_real(value);
}

/* Its row, its positions, its status, its speed-up, whether that counts in means, and its figures.
 */
static json_t *run_json(const Report *report, guint row)
{
    const RunSet *set = report->set;
    const Speedup *speedup = &report->speedups->rows[row];
    json_t *figures = json_array();
    for (guint i = 0; i < report->sources->len; i++) {
        const char *column = report->sources->pdata[i];
        json_array_append_new(figures, *run_set_text(set, row, column)
                                           ? figure_json(run_set_number(set, row, column))
                                           : json_null());
    }
    SeedRange times = seed_range_of(report->ranges, row, DEFAULT_METRIC);
    const double ends[] = {speedup->low, speedup->high, times.least, times.most};
    for (size_t i = 0;
         (speedup->low < speedup->high || times.least < times.most) && i < G_N_ELEMENTS(ends); i++)
        json_array_append_new(figures, figure_json(ends[i]));
    return json_pack("[i, [], o, o, i, o]", row_number(report, row),
                     page_text(run_set_text(set, row, "status")), figure_json(speedup->ratio),
                     speedup->kind == SPEEDUP_COUNTS, figures);
}

/* Whether every result has the counters of the job's window. Older ones have only the program's. */
static bool counts_job(const RunSet *set)
{
    for (guint row = 0; row < set->rows->len; row++)
        if (run_set_has_result(set, row) && !*run_set_text(set, row, "job.faults.gpu"))
            return false;
    return true;
}

static bool is_used(const char *column)
{
    for (size_t i = 0; i < G_N_ELEMENTS(column_patterns); i++)
        if (g_pattern_match_simple(column_patterns[i], column))
            return true;
    return false;
}

static json_t *choose_columns(const Report *report, bool prefers_job)
{
    const RunSet *set = report->set;
    json_t *names = json_array();
    for (guint i = run_set_first_result_column(set); i < set->columns->len; i++) {
        const char *name = run_set_column(set, i);
        g_autofree char *of_job = g_strconcat("job.", name, NULL);
        if (!is_used(name))
            continue;
        json_array_append_new(names, json_string(name));
        g_ptr_array_add(report->sources,
                        g_strdup(prefers_job && g_hash_table_contains(set->column_indices, of_job)
                                     ? of_job
                                     : name));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(interval_columns); i++)
        json_array_append_new(names, json_string(interval_columns[i]));
    return names;
}

static json_t *overview_json(const Report *report)
{
    const RunSet *set = report->set;
    bool prefers_job = counts_job(set);
    json_t *runs = json_array(), *axes = json_array(), *names = choose_columns(report, prefers_job);
    json_t *baseline = json_object(), *value = NULL;
    const char *axis = NULL;
    json_object_foreach (report->speedups->baseline, axis, value) {
        g_autoptr(json_t) name = page_text(axis);
        json_object_set_new(baseline, json_string_value(name), page_text(json_string_value(value)));
    }
    for (guint row = 0; row < set->rows->len; row++)
        json_array_append_new(runs, run_json(report, row));
    for (unsigned i = 0; i < set->axis_count; i++)
        json_array_append_new(axes, axis_json(report, i, runs));
    return json_pack("{s:s, s:o, s:o, s:b, s:b, s:o, s:o, s:o, s:{}, s:{}}", "version",
                     UMSIM_VERSION, "source", page_text(set->name), "baseline", baseline,
                     "counts_job", prefers_job, "is_full", false, "axes", axes, "columns", names,
                     "runs", runs, "config", "details");
}

/* False when the page is full. */
static bool add_detail(json_t *data, const Report *report, guint row, ssize_t *room)
{
    const RunSet *set = report->set;
    g_autoptr(json_t) result = run_set_has_result(set, row) ? run_set_result(set, row) : NULL;
    g_autoptr(json_t) detail = result ? run_detail_json(result) : NULL;
    if (!detail)
        return true;
    json_t *config = json_object_get(result, "config"), *shared = json_object_get(data, "config");
    if (!json_object_size(shared) && config)
        *room -= (ssize_t)page_bytes_of(config);
    if (*room < 0)
        return false;
    json_object_set_new(detail, "config", config_departures(shared, config));
    json_object_set_new(detail, "analysis",
                        json_integer(findings_find(json_object_get(data, "analyses"),
                                                   run_set_text(set, row, "trace"), detail)));
    g_autofree char *key = g_strdup_printf("%u", row_number(report, row));
    *room -= (ssize_t)(page_bytes_of(detail) + strlen(key) + strlen("\"\":,"));
    return *room >= 0 && json_object_set(json_object_get(data, "details"), key, detail) == 0;
}

/* After the run that is asked for come the baseline's, so that a large sweep shows every workload.
 */
static bool add_details(json_t *data, const Report *report, const char *first_row, ssize_t room)
{
    for (int turn = 0; turn < 3; turn++)
        for (guint row = 0; row < report->set->rows->len; row++) {
            bool is_asked =
                first_row && g_ascii_strtoull(first_row, NULL, 10) == row_number(report, row);
            int own_turn = is_asked ? 0 : speedups_is_baseline(report->speedups, row) ? 1 : 2;
            if (own_turn == turn && !add_detail(data, report, row, &room))
                return false;
        }
    return true;
}

static bool has_any_result(const RunSet *set, GError **error)
{
    for (guint row = 0; row < set->rows->len; row++)
        if (run_set_has_result(set, row))
            return true;
    return fail_input(error, "%s: no run has a result", set->name);
}

json_t *report_json(RunSet *set, const ReportRequest *request, GError **error)
{
    g_auto(Numbering) numbering = numbering_new(set);
    g_autoptr(Speedups) speedups =
        run_set_select(set, request->filters, error) && has_any_result(set, error)
            ? speedups_new(set, DEFAULT_METRIC, request->baseline, error)
            : NULL;
    g_autoptr(json_t) findings = speedups ? findings_read(request->analyses, set, error) : NULL;
    if (!findings)
        return NULL;
    g_autoptr(SeedRanges) ranges = seed_ranges_new(set);
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func(g_free);
    Report report = {set, speedups, ranges, &numbering, sources};
    g_autoptr(json_t) data = set->rows->len <= MOST_RUNS ? overview_json(&report) : NULL;
    json_object_set(data, "analyses", findings);
    ssize_t room = data ? page_room_left(data) : 0;
    if (room < LEAST_ROOM_FOR_DETAILS) {
        fail_input(
            error,
            "%s: %u runs are too many for a page of 5 MB; choose some with --where AXIS=VALUE",
            set->name, set->rows->len);
        return NULL;
    }
    if (!add_details(data, &report, request->first_row, room))
        json_object_set_new(data, "is_full", json_true());
    return g_steal_pointer(&data);
}

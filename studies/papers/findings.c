#include "studies/papers/findings.h"

#include "sim/io/json_path.h"

#include <math.h>
#include <string.h>

/* Each figure is one replay's metric over another's. */
typedef enum { SIMULATED, CEILING, REAL, OVER_DRIVER, PROBED, FIGURES } Figure;
static const char *const figure_keys[FIGURES] = {"simulated", "ceiling", "real", "over_driver",
                                                 "probed"};

typedef struct {
    const PaperRun *baselines[FIGURES], *designs[FIGURES]; /* null where a figure is not wanted */
    double claimed;
} ProgramRuns;

static Clause either(Clause wanted, Clause otherwise)
{
    return wanted.text ? wanted : otherwise;
}

static bool is_wanted(const Claim *claim, Figure figure, bool is_quick)
{
    const Clause *clauses = claim->clauses;
    if (figure == PROBED)
        return !is_quick && (clauses[CLAIM_PROBE].text || clauses[CLAIM_PROBE_POLICY].text ||
                             clauses[CLAIM_PROBE_BASELINE].text);
    return figure == SIMULATED || figure == CEILING || (!is_quick && clauses[CLAIM_REAL].text);
}

static bool plan_figure(PaperRuns *runs, const Claim *claim, Clause program, Figure figure,
                        ProgramRuns *planned, GError **error)
{
    const Clause *clauses = claim->clauses;
    Clause baseline = clauses[CLAIM_BASELINE];
    Recipe recipe = {claim, program,
                     clauses[figure == REAL || figure == OVER_DRIVER ? CLAIM_REAL : CLAIM_SYSTEM],
                     clauses[figure == CEILING ? CLAIM_CEILING : CLAIM_POLICY],
                     .common = clauses[CLAIM_SET]};
    if (figure == OVER_DRIVER)
        baseline.text = DEFAULT_POLICY;
    if (figure == PROBED) {
        recipe.probe = clauses[CLAIM_PROBE];
        recipe.policy = either(clauses[CLAIM_PROBE_POLICY], recipe.policy);
        baseline = either(clauses[CLAIM_PROBE_BASELINE], baseline);
    }
    planned->designs[figure] = paper_runs_add(runs, &recipe, &planned->claimed, error);
    recipe.policy = baseline;
    return planned->designs[figure] &&
           (planned->baselines[figure] = paper_runs_add(runs, &recipe, &planned->claimed, error));
}

static bool plan_claim(PaperRuns *runs, const Claim *claim, bool is_quick, GArray *plans,
                       GError **error)
{
    for (guint i = 0; i < claim->programs->len; i++) {
        ProgramRuns planned = {0};
        for (Figure figure = 0; figure < FIGURES; figure++)
            if (is_wanted(claim, figure, is_quick) &&
                !plan_figure(runs, claim, g_array_index(claim->programs, Clause, i), figure,
                             &planned, error))
                return false;
        g_array_append_val(plans, planned);
    }
    return true;
}

/* The geometric mean over the programs. */
static void put_figures(json_t *object, const ProgramRuns *programs, guint count)
{
    for (Figure figure = 0; figure < FIGURES; figure++) {
        double logs = 0;
        for (guint i = 0; programs->designs[figure] && i < count; i++)
            logs += log(paper_run_value(programs[i].baselines[figure]) /
                        paper_run_value(programs[i].designs[figure]));
        json_object_set_new(object, figure_keys[figure],
                            programs->designs[figure] ? json_ratio(exp(logs / count))
                                                      : json_null());
    }
}

static json_t *programs_json(const Claim *claim, const ProgramRuns *programs)
{
    json_t *list = json_array();
    for (guint i = 0; i < claim->programs->len; i++) {
        g_autofree char *name =
            g_utf8_make_valid(g_array_index(claim->programs, Clause, i).key, -1);
        json_t *entry =
            json_pack("{s:s, s:o, s:f, s:f}", "name", name, "claimed",
                      programs[i].claimed > 0 ? json_ratio(programs[i].claimed) : json_null(),
                      "baseline_value", paper_run_value(programs[i].baselines[SIMULATED]), "value",
                      paper_run_value(programs[i].designs[SIMULATED]));
        put_figures(entry, &programs[i], 1);
        json_array_append_new(list, entry);
    }
    return list;
}

/* No change at all is within 25% of a claimed 1.3, so a gain must also come out as a gain. */
static bool agrees(double claimed, double simulated, double tolerance)
{
    return fabs(simulated / claimed - 1) <= tolerance && (claimed <= 1 || simulated > 1);
}

static json_t *row_json(const Claim *claim, const ProgramRuns *programs, double tolerance)
{
    const Clause *clauses = claim->clauses;
    g_autofree char *name = g_utf8_make_valid(claim->name, -1);
    double claimed = 0;
    speedup_parse(clauses[CLAIM_CLAIMED].text, &claimed, NULL);
    json_t *row = json_pack("{s:s, s:s, s:o}", "design", clauses[CLAIM_DESIGN].text, "claim", name,
                            "claimed", json_ratio(claimed));
    put_figures(row, programs, claim->programs->len);
    double simulated = json_number_at(row, "simulated");
    json_object_set_new(row, "error", json_ratio(simulated / claimed - 1));
    json_object_set_new(row, "agrees", json_boolean(agrees(claimed, simulated, tolerance)));
    json_object_update_new(
        row,
        json_pack("{s:s, s:s, s:s, s:s, s:s?, s:s, s:s, s:s?, s:o}", "source",
                  clauses[CLAIM_SOURCE].text, "workloads", clauses[CLAIM_WORKLOADS].text, "metric",
                  clauses[CLAIM_METRIC].text, "system", clauses[CLAIM_SYSTEM].text, "real_system",
                  clauses[CLAIM_REAL].text, "policy", clauses[CLAIM_POLICY].text, "baseline",
                  clauses[CLAIM_BASELINE].text, "cause", clauses[CLAIM_CAUSE].text, "programs",
                  programs_json(claim, programs)));
    return row;
}

/* A design agrees if all its claims do. */
static json_t *summary_json(const json_t *rows, const PaperOptions *options)
{
    g_autoptr(json_t) designs = json_object();
    g_autoptr(json_t) missing = json_object();
    json_int_t agreeing = 0;
    size_t i = 0;
    const json_t *row = NULL;
    json_array_foreach (rows, i, row) {
        bool is_near = json_is_true(json_object_get(row, "agrees"));
        agreeing += is_near;
        json_object_set_new(designs, json_text_at(row, "design"), json_true());
        if (!is_near)
            json_object_set_new(missing, json_text_at(row, "design"), json_true());
    }
    return json_pack("{s:o, s:b, s:I, s:I, s:I, s:I}", "tolerance", json_ratio(options->tolerance),
                     "full_size", options->runs.is_full_size, "claims",
                     (json_int_t)json_array_size(rows), "agreeing_claims", agreeing, "designs",
                     (json_int_t)json_object_size(designs), "agreeing_designs",
                     (json_int_t)(json_object_size(designs) - json_object_size(missing)));
}

json_t *papers_findings(const GPtrArray *claims, const PaperOptions *options, GError **error)
{
    g_autoptr(PaperRuns) runs = paper_runs_new(&options->runs);
    g_autoptr(GArray) plans = g_array_new(FALSE, FALSE, sizeof(ProgramRuns));
    for (guint i = 0; i < claims->len; i++)
        if (!plan_claim(runs, claims->pdata[i], options->is_quick, plans, error))
            return NULL;
    if (!paper_runs_replay(runs, error))
        return NULL;
    json_t *rows = json_array();
    for (guint i = 0, first = 0; i < claims->len; i++) {
        const Claim *claim = claims->pdata[i];
        json_array_append_new(
            rows, row_json(claim, &g_array_index(plans, ProgramRuns, first), options->tolerance));
        first += claim->programs->len;
    }
    return json_pack("{s:o, s:o}", "rows", rows, "summary", summary_json(rows, options));
}

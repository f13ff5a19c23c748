#include "studies/calibrate/fit.h"

#include <math.h>
#include <nlopt.h>
#include <string.h>

enum { MOST_SOLVER_STEPS = 20000, SHORTER_TRIES = 3 };

/* Wide enough to see past the jumps that a changed order of events causes. */
static const double probe_step = 0.3;
/* Errors beyond this count in proportion, not squared, so that a few outliers do not steer. */
static const double outlier_error = 0.05;
/* The rows seldom pin every parameter down. Among equal fits, take the one nearest the start. */
static const double pull_to_start = 0.001;
static const double widest_reach = 1.4, least_gain = 0.01;

typedef struct {
    const FitProblem *problem;
    const double *start;
    double *values, *ratios, *slopes; /* the best so far; slopes by parameter, then row */
    double loss;
    double *trial_values, *trial_ratios;
    const bool *left_out; /* by row; may be null */
} Search;

static double loss_of(const Search *search, const double *values, const double *ratios)
{
    double loss = 0;
    for (unsigned row = 0; row < search->problem->rows; row++)
        if (!search->left_out || !search->left_out[row])
            loss += outlier_error *
                    (hypot(outlier_error, log(fmax(ratios[row], 1e-3))) - outlier_error);
    for (unsigned i = 0; i < search->problem->parameters; i++)
        loss += pull_to_start / 2 * pow(log(values[i] / search->start[i]), 2);
    return loss;
}

/* The steps are logarithms of factors on the best values. */
static double linear_loss(unsigned count, const double *steps, double *gradient G_GNUC_UNUSED,
                          void *user)
{
    Search *search = user;
    unsigned rows = search->problem->rows;
    memcpy(search->trial_ratios, search->ratios, rows * sizeof(double));
    for (unsigned i = 0; i < count; i++) {
        search->trial_values[i] = search->values[i] * exp(steps[i]);
        for (unsigned row = 0; row < rows; row++)
            search->trial_ratios[row] +=
                search->slopes[i * rows + row] * (search->trial_values[i] - search->values[i]);
    }
    return loss_of(search, search->trial_values, search->trial_ratios);
}

static bool run_trial(Search *search, GError **error)
{
    const FitProblem *problem = search->problem;
    return problem->model(problem->user, search->trial_values, search->trial_ratios, error);
}

/* Probes go up in one round and down in the next, so that a kink does not mislead both. */
static bool measure_slopes(Search *search, bool upwards, bool *matters, GError **error)
{
    const FitProblem *problem = search->problem;
    for (unsigned i = 0; i < problem->parameters; i++) {
        double value = search->values[i];
        double higher = fmin(value * (1 + probe_step), problem->most[i]);
        double lower = fmax(value / (1 + probe_step), problem->least[i]);
        double probe = (upwards && higher > value) || lower == value ? higher : lower;
        memcpy(search->trial_values, search->values, problem->parameters * sizeof(double));
        search->trial_values[i] = probe;
        if (!run_trial(search, error))
            return false;
        for (unsigned row = 0; row < problem->rows; row++) {
            double change = search->trial_ratios[row] - search->ratios[row];
            search->slopes[i * problem->rows + row] = change == 0 ? 0 : change / (probe - value);
            matters[i] |= change != 0;
        }
    }
    return true;
}

/* Leaves the linear model's best within reach in trial_values. It searches from `from`. */
static void propose(Search *search, const double *from, double reach)
{
    const FitProblem *problem = search->problem;
    unsigned count = problem->parameters;
    g_autofree double *steps = g_new0(double, count);
    nlopt_opt solver = nlopt_create(NLOPT_LN_BOBYQA, count);
    for (unsigned i = 0; i < count; i++) {
        steps[i] = CLAMP(log(from[i] / search->values[i]), -reach, reach);
        nlopt_set_lower_bound(solver, (int)i,
                              fmax(-reach, log(problem->least[i] / search->values[i])));
        nlopt_set_upper_bound(solver, (int)i,
                              fmin(reach, log(problem->most[i] / search->values[i])));
    }
    nlopt_set_min_objective(solver, linear_loss, search);
    nlopt_set_xtol_abs1(solver, 1e-4);
    nlopt_set_maxeval(solver, MOST_SOLVER_STEPS);
    /* However it ends, the steps are the best that it saw, and the real model will judge them. */
    nlopt_optimize(solver, steps, &(double){0});
    nlopt_destroy(solver);
    linear_loss(count, steps, NULL, search);
    for (unsigned i = 0; i < count; i++)
        search->trial_values[i] =
            CLAMP(search->trial_values[i], problem->least[i], problem->most[i]);
}

static bool step(Search *search, GError **error)
{
    const FitProblem *problem = search->problem;
    for (int tries = 0; tries <= SHORTER_TRIES; tries++) {
        propose(search, search->values, widest_reach / pow(2.5, tries));
        if (!run_trial(search, error))
            return false;
        double loss = loss_of(search, search->trial_values, search->trial_ratios);
        if (loss < search->loss) {
            search->loss = loss;
            memcpy(search->values, search->trial_values, problem->parameters * sizeof(double));
            memcpy(search->ratios, search->trial_ratios, problem->rows * sizeof(double));
            break;
        }
    }
    return true;
}

bool fit_solve(const FitProblem *problem, double *values, bool *matters, GError **error)
{
    g_autofree double *start = g_memdup2(values, problem->parameters * sizeof(double));
    g_autofree double *trial_values = g_new(double, problem->parameters);
    g_autofree double *ratios = g_new(double, problem->rows);
    g_autofree double *trial_ratios = g_new(double, problem->rows);
    g_autofree double *slopes = g_new(double, (size_t)problem->parameters * problem->rows);
    Search search = {problem, start, values, ratios, slopes, 0, trial_values, trial_ratios, NULL};
    if (!problem->model(problem->user, values, ratios, error))
        return false;
    search.loss = loss_of(&search, values, ratios);
    for (int round = 0, idle_rounds = 0; round < FIT_ROUNDS && idle_rounds < 2; round++) {
        double before = search.loss;
        if (!measure_slopes(&search, round % 2 == 0, matters, error) || !step(&search, error))
            return false;
        idle_rounds = search.loss >= before * (1 - least_gain) ? idle_rounds + 1 : 0;
    }
    return true;
}

struct FitSlopes {
    FitProblem problem;
    Search search;
};

FitSlopes *fit_slopes_measure(const FitProblem *problem, const double *values, GError **error)
{
    FitSlopes *slopes = g_new(FitSlopes, 1);
    slopes->problem = *problem;
    slopes->search = (Search){.problem = &slopes->problem,
                              .values = g_memdup2(values, problem->parameters * sizeof(double)),
                              .ratios = g_new(double, problem->rows),
                              .slopes = g_new(double, (size_t)problem->parameters * problem->rows),
                              .trial_values = g_new(double, problem->parameters),
                              .trial_ratios = g_new(double, problem->rows)};
    g_autofree bool *matters = g_new0(bool, problem->parameters);
    if (!problem->model(problem->user, values, slopes->search.ratios, error) ||
        !measure_slopes(&slopes->search, true, matters, error))
        g_clear_pointer(&slopes, fit_slopes_free);
    return slopes;
}

void fit_slopes_free(FitSlopes *slopes)
{
    g_free(slopes->search.values);
    g_free(slopes->search.ratios);
    g_free(slopes->search.slopes);
    g_free(slopes->search.trial_values);
    g_free(slopes->search.trial_ratios);
    g_free(slopes);
}

bool fit_slopes_move_row(const FitSlopes *slopes, unsigned row)
{
    for (unsigned i = 0; i < slopes->problem.parameters; i++)
        if (slopes->search.slopes[i * slopes->problem.rows + row] != 0)
            return true;
    return false;
}

void fit_slopes_solve_without(FitSlopes *slopes, const bool *left_out, const double *guesses,
                              double *values)
{
    const double any_reach = 12;
    slopes->search.start = guesses;
    slopes->search.left_out = left_out;
    propose(&slopes->search, guesses, any_reach);
    memcpy(values, slopes->search.trial_values, slopes->problem.parameters * sizeof(double));
}

#include "studies/calibrate/cross.h"

#include "models/setup/presets.h"
#include "sim/io/json_path.h"
#include "studies/calibrate/fit_keys.h"

#include <string.h>

/* The fit of one machine. */
typedef struct {
    const BenchOptions *options;
    FitKeys fitted, guessed; /* the same keys */
    GPtrArray *rows;         /* the fitted ones */
    Bench *bench;
    FitSlopes *slopes; /* null if there is nothing to fit */
} MachineFit;

static void machine_fit_clear(MachineFit *fit)
{
    fit_keys_clear(&fit->fitted);
    fit_keys_clear(&fit->guessed);
    g_clear_pointer(&fit->slopes, fit_slopes_free);
    g_clear_pointer(&fit->bench, bench_free);
    g_clear_pointer(&fit->rows, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MachineFit, machine_fit_clear)

static bool read_keys(MachineFit *fit, const Measurement *row, GError **error)
{
    g_autoptr(Config) config = setup_configure(fit->options->setup, row->system, row->policy,
                                               fit->options->overrides, error);
    if (!config)
        return false;
    g_autoptr(json_t) preset = preset_json(PRESET_SYSTEM, row->system);
    g_auto(GStrv) guesses = g_strsplit(json_text_or(preset, "first_guesses", ""), ",", -1);
    for (char **guess = guesses; *guess; guess++) {
        g_auto(GStrv) parts = g_strsplit(g_strstrip(*guess), " ", 2);
        bool is_read =
            !**guess ||
            (parts[1] ? fit_keys_add(&fit->fitted, config, parts[0], NULL, error) &&
                            fit_keys_add(&fit->guessed, config, parts[0], parts[1], error)
                      : fail_input(error, "expected a key and its value, not '%.80s'", *guess));
        if (!is_read) {
            fail_at(error, "first_guesses", 0);
            return fail_at(error, row->system, 0);
        }
    }
    return true;
}

static bool run_model(void *user, const double *values, double *ratios, GError **error)
{
    MachineFit *fit = user;
    return fit_keys_ratios(&fit->fitted, values, fit->bench, fit->rows, ratios, error);
}

static bool fit_machine(MachineFit *fit, const GPtrArray *rows, const Measurement *first,
                        GError **error)
{
    fit->rows = g_ptr_array_new();
    for (guint i = 0; i < rows->len; i++) {
        Measurement *row = rows->pdata[i];
        if (row->fitted && !strcmp(row->system, first->system))
            g_ptr_array_add(fit->rows, row);
    }
    if (!read_keys(fit, first, error))
        return false;
    if (!fit->rows->len || !fit->fitted.count)
        return true;
    FitProblem problem = {fit->fitted.count, fit->rows->len, fit->fitted.least,
                          fit->fitted.most,  run_model,      fit};
    return (fit->bench = bench_new(fit->rows, fit->options, error)) &&
           (fit->slopes = fit_slopes_measure(&problem, fit->fitted.values, error));
}

static bool is_of_program(const Measurement *row, const Measurement *other)
{
    return !strcmp(row->system, other->system) && !strcmp(row->program, other->program);
}

/* Sets *changes, unless the program was not fitted. Returns false if it cannot be held out. */
static bool refit_without(const MachineFit *fit, const Measurement *first, GPtrArray **changes)
{
    g_autofree bool *left_out = g_new0(bool, fit->rows->len + 1);
    bool is_fitted = false, moves = false;
    for (guint i = 0; i < fit->rows->len; i++) {
        left_out[i] = is_of_program(fit->rows->pdata[i], first);
        is_fitted |= left_out[i];
        moves |= left_out[i] && fit->slopes && fit_slopes_move_row(fit->slopes, i);
    }
    if (moves) {
        double values[MOST_FIT_KEYS];
        fit_slopes_solve_without(fit->slopes, left_out, fit->guessed.values, values);
        *changes = fit_keys_overrides(&fit->fitted, values);
    }
    return moves || !is_fitted;
}

/* What is known of every row so far. */
typedef struct {
    const GPtrArray *rows;
    double *values;
    bool *is_done, *is_held_out;
    guint done_count;
} Predictions;

static bool predict_program(const MachineFit *fit, Predictions *all, const Measurement *first,
                            GError **error)
{
    g_autoptr(GPtrArray) changes = NULL, own = g_ptr_array_new();
    bool is_held_out = refit_without(fit, first, &changes);
    for (guint i = 0; i < all->rows->len; i++)
        if (is_of_program(all->rows->pdata[i], first))
            g_ptr_array_add(own, all->rows->pdata[i]);
    g_autoptr(Bench) bench = bench_new(own, fit->options, error);
    g_autofree double *values = bench ? bench_run(bench, changes, error) : NULL;
    for (guint i = 0, next = 0; values && i < all->rows->len; i++)
        if (is_of_program(all->rows->pdata[i], first)) {
            all->values[i] = values[next++];
            all->is_held_out[i] = is_held_out;
            all->is_done[i] = true;
            all->done_count++;
        }
    return values != NULL;
}

static bool predict_machine(Predictions *all, const Measurement *first, const BenchOptions *options,
                            GError **error)
{
    BenchOptions quiet = *options;
    quiet.tick = NULL;
    g_auto(MachineFit) fit = {.options = &quiet};
    if (!fit_machine(&fit, all->rows, first, error))
        return false;
    for (guint i = 0; i < all->rows->len; i++) {
        const Measurement *row = all->rows->pdata[i];
        if (!all->is_done[i] && !strcmp(row->system, first->system) &&
            !predict_program(&fit, all, row, error))
            return false;
        if (options->tick)
            options->tick(options->user, (double)all->done_count / all->rows->len);
    }
    return true;
}

double *cross_predict(const GPtrArray *rows, const BenchOptions *options, GError **error)
{
    g_autofree double *values = g_new(double, rows->len);
    g_autofree bool *is_done = g_new0(bool, rows->len), *is_held_out = g_new0(bool, rows->len);
    Predictions all = {rows, values, is_done, is_held_out, 0};
    for (guint i = 0; i < rows->len; i++)
        if (!is_done[i] && !predict_machine(&all, rows->pdata[i], options, error))
            return NULL;
    for (guint i = 0; i < rows->len; i++)
        ((Measurement *)rows->pdata[i])->fitted = !is_held_out[i];
    return g_steal_pointer(&values);
}

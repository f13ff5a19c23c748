/* The configuration keys that a fit varies, and their values as the fit sees them. */
#pragma once

#include "studies/calibrate/fit.h"
#include "studies/validate/bench.h"

enum { MOST_FIT_KEYS = 64 };

typedef struct {
    unsigned count;
    char *names[MOST_FIT_KEYS];
    const Setting *settings[MOST_FIT_KEYS];
    /* Bandwidths, ratios and clocks are fitted as their reciprocals, in which times are linear. */
    double values[MOST_FIT_KEYS], least[MOST_FIT_KEYS], most[MOST_FIT_KEYS];
} FitKeys;

void fit_keys_clear(FitKeys *keys);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FitKeys, fit_keys_clear)

/* `text` is its value, or null for the one in `config`. */
bool fit_keys_add(FitKeys *keys, const Config *config, const char *name, const char *text,
                  GError **error);

char *fit_keys_text(const FitKeys *keys, unsigned index, double value);
GPtrArray *fit_keys_overrides(const FitKeys *keys, const double *values);

/* Runs the bench of `rows` with the values, and gives each row's ratio of times. */
bool fit_keys_ratios(const FitKeys *keys, const double *values, Bench *bench, const GPtrArray *rows,
                     double *ratios, GError **error);

/* The one error domain. A code is also the exit status that the error earns. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define SIM_ERROR (sim_error_quark())

#define NO_BREAK_SPACE "\u00a0"

typedef enum { SIM_ERROR_INPUT = 2, SIM_ERROR_RUN = 3 } SimErrorCode;

GQuark sim_error_quark(void);

/* Sets *error unless it is set already: the first cause is the useful one. */
void sim_error_set(GError **error, SimErrorCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Puts "file:line: " before the message, or "file: " for line 0. */
void sim_error_locate(GError **error, const char *file, uint64_t line);

static inline bool failed(void)
{
    return false;
}

/* These yield false, so that a function can end with `return fail_input(...)`. */
#define fail_input(error, ...) (sim_error_set(error, SIM_ERROR_INPUT, __VA_ARGS__), failed())
#define fail_run(error, ...) (sim_error_set(error, SIM_ERROR_RUN, __VA_ARGS__), failed())
#define fail_at(error, file, line) (sim_error_locate(error, file, line), failed())

/* Whether a name is so near a known one that it is hardly meant as another. */
bool is_slip_for(const char *typed, const char *known);

/* "unknown WHAT 'TYPED'", with the nearest of the null-terminated `known` if one is near. */
void sim_error_set_unknown(GError **error, const char *what, const char *typed,
                           const char *const *known);
#define fail_unknown(error, what, typed, known)                                                    \
    (sim_error_set_unknown(error, what, typed, known), failed())

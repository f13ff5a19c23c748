/* A command parses its arguments, calls the rest of the program, and prints. */
#pragma once

#include "sim/error.h"

enum { STATUS_DONE = 0, STATUS_DIFFERENT = 1 };

typedef struct {
    const char *name; /* one word, or two */
    const char *arguments;
    const char *summary;
    /* Returns the exit status; with *error set, that is the error's code instead. `argv[0]` is the
     * command's name. */
    int (*run)(int argc, char **argv, GError **error);
} Command;

extern const Command run_command, mix_command, trace_info_command, trace_convert_command,
    list_command;
extern const Command capture_command;
extern const Command sweep_command, compare_command, report_command, tune_command;
extern const Command analyze_command, advise_command, predict_command;
extern const Command validate_command, calibrate_command;

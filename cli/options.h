/* The options that several commands share. */
#pragma once

#include "cli/command.h"
#include "models/setup/setup.h"
#include "traces/trace.h"

enum {
    WITH_JSON = 1,       /* --json */
    WITH_TRACE = 2,      /* --kernels, --repeat, --salvage */
    WITH_SIMULATION = 4, /* --system, --policy, --gpus, --set and the like */
    WITH_PLUGINS = 8,    /* --plugin, which WITH_SIMULATION has too */
    WITHOUT_DEFAULT_PRESETS = 16,
    WITH_MORE_OPERANDS = 32,
    WRITES_FOLDER = 64, /* -o names no file */
};

/* Entries for the commands that read stored results. Each fills a GStrv. */
#define BASELINE_OPTION(list)                                                                      \
    {                                                                                              \
        "baseline", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, list,                                       \
            "What speed-ups are against; default " DEFAULT_POLICY, "POLICY|AXIS=VALUE"             \
    }
#define WHERE_OPTION(list)                                                                         \
    {                                                                                              \
        "where", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, list,                                          \
            "Keep only these runs; the value may hold * and ?", "AXIS=VALUE"                       \
    }

typedef struct {
    GStrv operands;
    char *json_path;
    char *kernels, *repeat;
    gboolean salvage;
    char *system, *policy; /* after parsing WITH_SIMULATION, null only WITHOUT_DEFAULT_PRESETS */
    GPtrArray *overrides;
    GStrv plugins; /* null if there are none */
    gboolean check;
} Options;

void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* `own` may be null. Fails unless there are `operand_count` operands, or WITH_MORE_OPERANDS at
 * least that many. It also checks the output files: see outputs.h. */
bool options_parse(Options *options, const Command *command, unsigned shared,
                   const GOptionEntry *own, unsigned operand_count, int argc, char **argv,
                   GError **error);

Trace *options_open_trace(const Options *options, const char *source, GError **error);

/* The keys and policies that the options make available. */
Setup *options_make_setup(const Options *options, GError **error);

/* Writes the value where --json says, if it was given. */
bool options_write_json(const Options *options, const json_t *value, GError **error);

/* The names in --policy a,b,c. */
GStrv options_policies(const Options *options, GError **error);

/* Prints the warnings of one result for each policy, and writes them where --json says: an array,
 * unless there is only one. */
void options_report_results(const Options *options, json_t *results, GError **error);

/* False when the JSON is to be alone on standard output. */
bool options_want_text(const Options *options);

/* Everything that a configuration may name, and the making of one from presets and overrides. */
#pragma once

#include "models/policy_runtime/catalog.h"

#define DEFAULT_SYSTEM "dgx-h100"
#define DEFAULT_POLICY "nvidia-uvm"

typedef struct {
    Config *defaults; /* every key declared, none assigned */
    PolicyCatalog *catalog;
    GSList *plugins;
    /* Told what was assumed of a machine, each time that it is configured. It may be null. */
    void (*on_assumption)(const char *text);
} Setup;

Setup *setup_new(void);
void setup_free(Setup *setup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Setup, setup_free)

/* Adds the policies of a shared object, with their keys. Do it before making any configuration.
 * Loading one file again does nothing. */
bool setup_load_plugin(Setup *setup, const char *path, GError **error);

/* With no key, `value` names an INI file. `origin` and `line` are for messages. */
typedef struct {
    char *key, *value, *origin;
    uint64_t line;
} Override;

GPtrArray *overrides_new(void);
void overrides_add(GPtrArray *overrides, const char *key, const char *value, const char *origin,
                   uint64_t line);

/* In order. They may be null. */
bool overrides_apply(Config *config, const GPtrArray *overrides, GError **error);

/* Of the overrides, which may be null, this takes only the GPU that they name for a topology file.
 */
bool setup_apply_system(Config *config, const char *system, const GPtrArray *overrides,
                        GError **error);

/* The system, then the policy, then the overrides (which may be null) in order. */
Config *setup_configure(const Setup *setup, const char *system, const char *policy,
                        const GPtrArray *overrides, GError **error);

/* The policy presets, each with what its policies need. */
json_t *setup_policies_json(const Setup *setup);

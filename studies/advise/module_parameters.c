/* The names are those of NVIDIA's open-gpu-kernel-modules 595.45.04. */
#include "studies/advise/hints.h"

#include <string.h>

#define CHOICES(...)                                                                               \
    "", (const char *const[])                                                                      \
    {                                                                                              \
        __VA_ARGS__, NULL                                                                          \
    }

static const ModuleParameter parameters[] = {
    {"uvm_perf_prefetch_enable", "policy.prefetch", CHOICES("none", "nvidia-tree")},
    {"uvm_perf_prefetch_threshold", "nvidia-tree.threshold", "%", NULL},
    {"uvm_perf_prefetch_min_faults", "nvidia-tree.min_faults", "", NULL},
    {"uvm_perf_fault_batch_count", "driver.batch_size", "", NULL},
    {"uvm_perf_fault_replay_policy", "driver.replay",
     CHOICES("block", "batch", "batch-flush", "once")},
    {"uvm_perf_thrashing_enable", "policy.thrashing", CHOICES("none", "nvidia-thrashing")},
    {"uvm_perf_thrashing_threshold", "nvidia-thrashing.threshold", "", NULL},
    {"uvm_perf_thrashing_pin_threshold", "nvidia-thrashing.pin_threshold", "", NULL},
    {"uvm_perf_access_counter_migration_enable", "access_counters.enabled", CHOICES("off", "on")},
    {"uvm_perf_access_counter_threshold", "access_counters.threshold", "", NULL},
};

const ModuleParameter *module_parameter_find(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(parameters) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++) {
        if (!strcmp(name, parameters[i].name))
            return &parameters[i];
        names[i] = parameters[i].name;
    }
    fail_unknown(error, "module parameter", name, names);
    return NULL;
}

char *module_parameter_text(const ModuleParameter *parameter, uint64_t value)
{
    if (!parameter->choices)
        return g_strdup_printf("%" PRIu64 "%s", value, parameter->unit);
    for (uint64_t i = 0; parameter->choices[i]; i++)
        if (i == value)
            return g_strdup(parameter->choices[i]);
    return NULL;
}

void hints_configure(const Hints *hints, GPtrArray *overrides)
{
    for (guint i = 0; i < hints->lines->len; i++) {
        const Hint *hint = hint_at(hints, i);
        if (hint->kind != HINT_MODULE)
            continue;
        const ModuleParameter *parameter = module_parameter_find(hint->name, NULL);
        g_autofree char *text = module_parameter_text(parameter, hint->value);
        overrides_add(overrides, parameter->key, text, hints->name, hint->line);
    }
}

char *hints_modprobe(const Hints *hints)
{
    GString *line = NULL;
    bool sets_migration = false;
    for (guint i = 0; i < hints->lines->len; i++) {
        const Hint *hint = hint_at(hints, i);
        if (hint->kind != HINT_MODULE)
            continue;
        line =
            line ? line : g_string_new("sudo modprobe -r nvidia-uvm && sudo modprobe nvidia-uvm");
        g_string_append_printf(line, " %s=%" PRIu64, hint->name, hint->value);
        sets_migration |= !strcmp(hint->name, "uvm_perf_access_counter_migration_enable");
    }
    /* The kernel ignores a parameter that the module lacks. */
    if (sets_migration)
        g_string_append(line, " # needs driver 570.133 or later; earlier ones call it "
                              "uvm_perf_access_counter_mimc_migration_enable");
    return line ? g_string_free(line, FALSE) : NULL;
}

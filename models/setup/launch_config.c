#include "models/setup/launch_config.h"

#include <string.h>

#define MOST_SLOWDOWN (MILLIONTHS * MILLIONTHS)

typedef struct {
    char *pattern;
    uint64_t millionths;
} Slowdown;

static const char *const ordering_names[] = {"streams", "data", NULL};

static const Setting settings[] = {
    SETTING_CHOICE(ordering_names, LaunchConfig, ordering, "order", "streams",
                   "What orders placed launches: streams, events and their data; or data alone"),
    SETTING_COUNT(LaunchConfig, gpu_workers, "gpu_workers", "1", 1, 32,
                  "Launches that each GPU runs at once"),
    SETTING_TEXT(LaunchConfig, cpu_slowdown, "cpu_slowdown", "none",
                 "A kernel's time on a CPU worker over that on a GPU, as 'potrf:2 gemm*:40'; the "
                 "first match counts, and a kernel with none runs only on GPUs"),
    SETTING_COUNT(LaunchConfig, cpu_workers, "cpu_workers", "1", 0, 256,
                  "Launches that the CPU's cores can run at once"),
    SETTING_COUNT(LaunchConfig, cpu_threads, "cpu_threads", "4", 1, TRACE_MOST_HOST_THREADS,
                  "Threads with which each of those goes through its data"),
    {0},
};

void launch_config_declare(Config *config)
{
    config_declare(config, "launches", settings);
}

static void slowdown_clear(void *slowdown)
{
    g_free(((Slowdown *)slowdown)->pattern);
}

/* A bare number is for every kernel. The last colon counts, since C++ names have others. */
static bool add_slowdown(GArray *slowdowns, const char *term, GError **error)
{
    const char *colon = strrchr(term, ':');
    uint64_t millionths = 0;
    if (colon == term || !quantity_parse(colon ? colon + 1 : term, UNIT_RATIO, &millionths, NULL) ||
        !millionths || millionths > MOST_SLOWDOWN)
        return fail_input(error,
                          "expected KERNEL:RATIO, with a ratio above 0 and up to a million, not "
                          "'%.80s'",
                          term);
    Slowdown slowdown = {colon ? g_strndup(term, (gsize)(colon - term)) : g_strdup("*"),
                         millionths};
    g_array_append_val(slowdowns, slowdown);
    return true;
}

static Slowdown *slowdown_of(const LaunchConfig *launches, const char *kernel)
{
    for (guint i = 0; i < launches->slowdowns->len; i++)
        if (g_pattern_match_simple(g_array_index(launches->slowdowns, Slowdown, i).pattern, kernel))
            return &g_array_index(launches->slowdowns, Slowdown, i);
    return NULL;
}

static void warn_of_unused_terms(const LaunchConfig *launches, const Trace *trace,
                                 Warnings *warnings)
{
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < trace->items->len; i++)
        if (trace_at(trace, i)->kind == ITEM_KERNEL)
            g_hash_table_add(used, slowdown_of(launches, trace_at(trace, i)->name));
    for (guint i = 0; i < launches->slowdowns->len; i++) {
        const Slowdown *slowdown = &g_array_index(launches->slowdowns, Slowdown, i);
        if (!g_hash_table_contains(used, slowdown))
            warn(warnings, "'%.80s' in launches.cpu_slowdown is the first match of no kernel",
                 slowdown->pattern);
    }
}

bool launch_config_read(LaunchConfig *launches, Config *config, const Trace *trace,
                        Warnings *warnings, GError **error)
{
    *launches =
        (LaunchConfig){.is_used = strcmp(config_text(config, "policy.launch"), "none") != 0};
    if (!launches->is_used)
        return true;
    config_read(config, "launches", launches);
    launches->slowdowns = g_array_new(FALSE, FALSE, sizeof(Slowdown));
    g_array_set_clear_func(launches->slowdowns, slowdown_clear);
    g_auto(GStrv) terms = g_strsplit_set(launches->cpu_slowdown, " \t", -1);
    for (GStrv term = terms; strcmp(launches->cpu_slowdown, "none") != 0 && *term; term++)
        if (**term && !add_slowdown(launches->slowdowns, *term, error))
            return config_blame(config, "launches.cpu_slowdown", error);
    warn_of_unused_terms(launches, trace, warnings);
    if (!launches->slowdowns->len && launches->cpu_workers &&
        config_is_chosen(config, "launches.cpu_workers"))
        warn(warnings, "the CPU's workers were idle, since launches.cpu_slowdown gives no kernel a "
                       "speed there");
    if (!launches->slowdowns->len)
        launches->cpu_workers = 0;
    return true;
}

void launch_config_clear(LaunchConfig *launches)
{
    g_clear_pointer(&launches->slowdowns, g_array_unref);
}

uint64_t launch_config_cpu_slowdown(const LaunchConfig *launches, const char *kernel)
{
    const Slowdown *slowdown = launches->cpu_workers ? slowdown_of(launches, kernel) : NULL;
    return slowdown ? slowdown->millionths : 0;
}

#include "models/setup/run_config.h"

#include "traces/trace.h"

const char *const fidelity_names[] = {"detailed", "fast", NULL};

static const Setting run_settings[] = {
    SETTING_QUANTITY(UNIT_COUNT, SETTING_MAY_BE_AUTO, RunConfig, gpus, "gpus", "auto", 1,
                     TRACE_MOST_GPUS,
                     "GPUs used; auto is the highest that the trace names, plus one"),
    SETTING_SWITCH(RunConfig, spread, "spread", "off",
                   "Ignore gpu= in the trace, and spread every kernel"),
    SETTING_QUANTITY(UNIT_RATIO, SETTING_MAY_BE_AUTO, RunConfig, oversubscription, "oversub",
                     "auto", MILLIONTHS / 100, MILLIONTHS *MILLIONTHS,
                     "Footprint over total GPU memory, which it sets; auto leaves gpu.memory"),
    SETTING_QUANTITY(UNIT_RATIO, SETTING_MAY_BE_AUTO, RunConfig, pressure, "pressure", "auto",
                     MILLIONTHS / 100, MILLIONTHS *MILLIONTHS,
                     "What each GPU touches over its own memory, which it sets in gpu.memories"),
    SETTING_COUNT(RunConfig, warmup_launches, "warmup", "0", 0, TRACE_MOST_ITEMS,
                  "Launches simulated before counting starts"),
    SETTING_COUNT(RunConfig, seed, "seed", "1", 0, INT64_MAX,
                  "Of the order in which SMs get CTAs and faults are retried, and of policies' "
                  "random choices"),
    SETTING_COUNT(
        RunConfig, seeds, "seeds", "1", 1, 1000,
        "Replays, from run.seed upwards; the result is the median one's, with their spread"),
    SETTING_QUANTITY(UNIT_TIME, 0, RunConfig, time_step_ps, "time_step", "32ns", 1, PS_PER_US,
                     "Events closer than this may run out of order; smaller is slower"),
    SETTING_SWITCH(RunConfig, bundles_warps, "bundle_warps", "on",
                   "In large grids, advance warps that stream through one page as one; faster"),
    SETTING_CHOICE(fidelity_names, RunConfig, fidelity, "fidelity", "detailed",
                   "Replay access by access, or groups of CTAs from page summaries"),
    SETTING_SWITCH(RunConfig, skips_repeats, "skip_repeats", "off",
                   "Extrapolate launches that recur, once their cost has settled"),
    {0},
};

static const char *const device_memory_choices[] = {"managed", "keep", NULL};
static const char *const atomics_choices[] = {"device", "system", NULL};

static const Setting trace_settings[] = {
    SETTING_SWITCH(TraceConfig, pacing, "pacing", "on",
                   "Take a kernel's compute time from its native_ns"),
    SETTING_CHOICE(device_memory_choices, TraceConfig, keeps_device_memory, "device_memory",
                   "managed", "Whether kind=device is paged, or fixed on its GPU"),
    SETTING_SWITCH(TraceConfig, follows_hints, "hints", "on",
                   "Obey the program's advise and prefetch items"),
    SETTING_CHOICE(atomics_choices, TraceConfig, atomics_are_system_wide, "atomics", "device",
                   "The scope of atomics; device scope needs only write permission"),
    {0},
};

void run_config_declare(Config *config)
{
    config_declare(config, "run", run_settings);
    config_declare(config, "trace", trace_settings);
}

void run_config_read(Config *config, RunConfig *run, TraceConfig *trace)
{
    config_read(config, "run", run);
    config_read(config, "trace", trace);
}

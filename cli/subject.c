#include "cli/subject.h"

bool subject_open(Subject *subject, const Options *options, const Setup *setup, GError **error)
{
    g_autoptr(Config) config =
        setup_configure(setup, options->system, options->policy, options->overrides, error);
    if (!config || !(subject->trace = options_open_trace(options, options->operands[0], error)))
        return false;
    ReplayOptions replay_options = {.setup = setup,
                                    .system = options->system,
                                    .policy = options->policy,
                                    .check = options->check};
    subject->config = config;
    subject->replay = replay_new(subject->trace, g_steal_pointer(&config), &replay_options, error);
    if (!subject->replay)
        return false;
    for (guint i = 0; i < subject->trace->warnings->len; i++)
        fprintf(stderr, "warning: %s\n", (const char *)subject->trace->warnings->pdata[i]);
    subject->target = target_of_replay(subject->replay);
    return true;
}

void subject_clear(Subject *subject)
{
    g_clear_pointer(&subject->replay, replay_free);
    g_clear_pointer(&subject->trace, trace_free);
}

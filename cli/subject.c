#include "cli/subject.h"

static bool open_trace(Subject *subject, const Options *options, GError **error)
{
    subject->trace = options_open_trace(options, options->operands[0], error);
    for (guint i = 0; subject->trace && i < subject->trace->warnings->len; i++)
        fprintf(stderr, "warning: %s\n", (const char *)subject->trace->warnings->pdata[i]);
    return subject->trace;
}

bool subject_place(Subject *subject, const Options *options, const Setup *setup, const char *system,
                   GError **error)
{
    g_autoptr(Config) config =
        setup_configure(setup, system, options->policy, options->overrides, error);
    if (!config || (!subject->trace && !open_trace(subject, options, error)))
        return false;
    ReplayOptions replay_options = {
        .setup = setup, .system = system, .policy = options->policy, .check = options->check};
    g_clear_pointer(&subject->replay, replay_free);
    subject->config = config;
    subject->replay = replay_new(subject->trace, g_steal_pointer(&config), &replay_options, error);
    if (subject->replay)
        subject->target = target_of_replay(subject->replay);
    return subject->replay;
}

void subject_clear(Subject *subject)
{
    g_clear_pointer(&subject->replay, replay_free);
    g_clear_pointer(&subject->trace, trace_free);
}

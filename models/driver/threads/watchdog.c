#include "models/driver/threads/watchdog.h"

enum { MOST_TURNS_WITHOUT_PROGRESS = 2000000 };

void watchdog_note_turn(Watchdog *watchdog)
{
    uint64_t progress = watchdog->machine->queue->progress;
    if (watchdog->last_progress != progress)
        watchdog->turns_without_progress = 0;
    watchdog->last_progress = progress;
    if (++watchdog->turns_without_progress == MOST_TURNS_WITHOUT_PROGRESS)
        watchdog_fail(watchdog, "the driver keeps working, but no access completes");
}

void watchdog_fail(const Watchdog *watchdog, const char *symptom)
{
    const Machine *machine = watchdog->machine;
    g_autoptr(GString) text = g_string_new(symptom);
    UMSIM_FOR_EACH_PROCESSOR (gpu, machine->spec.gpus)
        machine->engine->describe_faults(machine->engine, gpu, text);
    event_queue_fail(machine->queue, SIM_ERROR_RUN, "stuck at %" PRIu64 " ns: %s",
                     ps_to_ns(machine->queue->now_ps), text->str);
}

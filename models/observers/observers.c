#include "models/observers/observers.h"

#include "models/observers/spans.h"

Observers *observers_new(Machine *machine, Driver *driver, unsigned programs, bool checks,
                         Timeline *timeline)
{
    Observers *observers = g_new(Observers, 1);
    *observers = (Observers){
        .log = run_log_new(programs),
        .page_use = page_use_new(&driver->space),
        .page_history = page_history_new(&driver->space),
        .link_history = link_history_new(&machine->fabric.topology->graph, machine->queue, 0),
        .checker = checks ? checker_new(machine, driver) : NULL,
        .timeline = timeline};
    driver_observers_add(&driver->observers, page_use_observer(observers->page_use));
    driver_observers_add(&driver->observers, page_history_observer(&observers->page_history));
    if (timeline)
        driver_observers_add(&driver->observers, spans_observer(timeline));
    return observers;
}

void observers_free(Observers *observers)
{
    if (observers->checker)
        checker_free(observers->checker);
    link_history_clear(&observers->link_history);
    page_history_clear(&observers->page_history);
    page_use_free(observers->page_use);
    run_log_clear(&observers->log);
    g_free(observers);
}

void observers_restart(Observers *observers, uint64_t origin_ps)
{
    LinkHistory *links = &observers->link_history;
    run_log_restart(&observers->log, origin_ps);
    page_use_restart(observers->page_use);
    page_history_restart(&observers->page_history, origin_ps);
    link_history_clear(links);
    *links = link_history_new(links->graph, links->queue, origin_ps);
}

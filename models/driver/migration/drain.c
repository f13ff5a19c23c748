#include "models/driver/migration/drain.h"

static uint64_t latency_ps(const Drain *drain, UmsimProcessor from, UmsimProcessor to)
{
    return drain->machine->fabric.topology->routes[from][to].latency_ps;
}

static uint64_t round_trip_ps(const Drain *drain)
{
    uint64_t longest_ps = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, drain->machine->spec.gpus)
        longest_ps = MAX(longest_ps, latency_ps(drain, gpu, UMSIM_CPU));
    return 2 * longest_ps;
}

/* Stopping a GPU takes as long as starting it again. */
static uint64_t flush_step_ps(const Drain *drain)
{
    return round_trip_ps(drain) + (drain->config->drain_flushes ? drain->config->flush_ps : 0);
}

static void stop_machine(const Drain *drain, uint64_t restart_ps, uint64_t resume_ps)
{
    Machine *machine = drain->machine;
    if (!drain->config->drain_flushes)
        return;
    fabric_hold_requests(&machine->fabric, resume_ps);
    UMSIM_FOR_EACH_PROCESSOR (gpu, drain->sources) {
        gpu_memory_flush(&machine->gpus[gpu].memory, restart_ps);
        if (machine->engine->pause)
            machine->engine->pause(machine->engine, gpu, restart_ps);
    }
}

static void begin_round(Event *event)
{
    Drain *drain = CONTAINER_OF(event, Drain, next_round);
    drain->is_busy = drain->waiting.length;
    drain->sources = 0;
    uint64_t told_ps = event->time_ps + 2 * round_trip_ps(drain) + flush_step_ps(drain);
    uint64_t last_ps = 0;
    for (; drain->waiting.length && drain->copying < drain->config->drain_batch; drain->copying++) {
        const DrainTicket *ticket = g_queue_pop_head_link(&drain->waiting)->data;
        uint64_t start_ps = told_ps + 2 * latency_ps(drain, ticket->from, ticket->to);
        event_schedule(drain->machine->queue, ticket->start, start_ps);
        drain->sources |= UMSIM_ONLY(ticket->from);
        last_ps = MAX(last_ps, start_ps);
    }
    stop_machine(drain, last_ps, last_ps);
}

Drain drain_new(Machine *machine, const DriverConfig *config)
{
    return (Drain){.next_round.run = begin_round, .machine = machine, .config = config};
}

void drain_join(Drain *drain, DrainTicket *ticket, uint64_t time_ps)
{
    ticket->link = (GList){.data = ticket};
    g_queue_push_tail_link(&drain->waiting, &ticket->link);
    if (!drain->is_busy)
        event_schedule(drain->machine->queue, &drain->next_round, time_ps);
    drain->is_busy = true;
}

void drain_leave(Drain *drain, uint64_t time_ps)
{
    if (--drain->copying)
        return;
    uint64_t trip_ps = round_trip_ps(drain), restarted_ps = time_ps + flush_step_ps(drain);
    stop_machine(drain, restarted_ps - trip_ps / 2, restarted_ps + trip_ps / 2);
    event_schedule(drain->machine->queue, &drain->next_round, restarted_ps + trip_ps);
}

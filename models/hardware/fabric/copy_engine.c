#include "models/hardware/fabric/copy_engine.h"

#include "models/hardware/machine.h"

static uint64_t use_memory(Machine *machine, UmsimProcessor processor, uint64_t bytes,
                           uint64_t ready_ps)
{
    const MachineConfig *config = &machine->config;
    if (processor == UMSIM_NOWHERE)
        return ready_ps;
    if (processor == UMSIM_CPU)
        return resource_use(&machine->host_memory, machine->queue->now_ps, ready_ps,
                            transfer_time_ps(bytes, config->host.memory_bandwidth));
    machine->gpus[processor].stats.memory_bytes += bytes;
    return resource_use(&machine->gpus[processor].memory, machine->queue->now_ps, ready_ps,
                        transfer_time_ps(bytes, config->gpu.memory_bandwidth));
}

static uint64_t send_piece(CopyEngine *engine, const CopyJob *job, uint64_t bytes, uint64_t time_ps)
{
    Machine *machine = engine->gpu->machine;
    UmsimProcessor owner = engine->gpu->id;
    uint64_t done_ps = time_ps + transfer_time_ps(bytes, machine->config.copy.bandwidth);
    uint64_t read_ps = use_memory(machine, job->from, bytes, time_ps);
    uint64_t written_ps = use_memory(machine, job->to, bytes, time_ps);
    done_ps = MAX(done_ps, MAX(read_ps, written_ps));
    if (job->from == UMSIM_NOWHERE)
        return done_ps;
    bool pushes = job->from == owner;
    const Route *route = &machine->topology->routes[owner][pushes ? job->to : job->from];
    uint64_t carried_ps = route_stream(route, pushes, bytes, machine->queue->now_ps, time_ps);
    return MAX(done_ps, carried_ps);
}

static void start_first_job(CopyEngine *engine, uint64_t time_ps)
{
    Machine *machine = engine->gpu->machine;
    CopyJob *job = engine->first;
    job->start_ps = MAX(job->start_ps, time_ps);
    engine->bytes_sent = 0;
    const CopyConfig *config = &machine->config.copy;
    uint64_t setup_ps =
        job->commands ? config->setup_ps + (job->commands - 1) * config->command_gap_ps : 0;
    event_schedule(machine->queue, &engine->event, job->start_ps + setup_ps);
}

static void advance(Event *event)
{
    CopyEngine *engine = CONTAINER_OF(event, CopyEngine, event);
    Machine *machine = engine->gpu->machine;
    CopyJob *job = engine->first;
    uint64_t time_ps = event->time_ps;
    uint64_t bytes = MIN(job->bytes - engine->bytes_sent, machine->config.copy.piece_bytes);
    if (bytes) {
        engine->bytes_sent += bytes;
        event_schedule(machine->queue, event, send_piece(engine, job, bytes, time_ps));
        return;
    }
    engine->first = job->next;
    if (engine->first)
        start_first_job(engine, time_ps);
    job->done(job, time_ps);
}

void copy_engine_init(CopyEngine *engine, Gpu *gpu)
{
    *engine = (CopyEngine){.event.run = advance, .gpu = gpu};
}

void copy_submit(Machine *machine, CopyJob *job)
{
    Gpu *owner = &machine->gpus[copy_owner(job->from, job->to)];
    CopyEngine *engine = &owner->copy_engines[copy_direction(job->from, job->to)];
    job->next = NULL;
    if (engine->first) {
        engine->last->next = job;
    } else {
        engine->first = job;
        start_first_job(engine, job->start_ps);
    }
    engine->last = job;
}

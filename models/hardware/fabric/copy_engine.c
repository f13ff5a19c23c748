#include "models/hardware/fabric/copy_engine.h"

static EventQueue *queue_of(const CopyEngine *engine)
{
    return engine->port->fabric->queue;
}

static void start_first_job(CopyEngine *engine, uint64_t time_ps)
{
    const CopyConfig *config = engine->config;
    CopyJob *job = engine->first;
    job->start_ps = MAX(job->start_ps, time_ps);
    engine->bytes_sent = 0;
    uint64_t setup_ps =
        job->commands ? config->setup_ps + (job->commands - 1) * config->command_gap_ps : 0;
    event_schedule(queue_of(engine), &engine->event, job->start_ps + setup_ps);
}

/* A job goes in pieces, so that other traffic can share its links. */
static void advance(Event *event)
{
    CopyEngine *engine = CONTAINER_OF(event, CopyEngine, event);
    CopyJob *job = engine->first;
    uint64_t time_ps = event->time_ps;
    uint64_t bytes = MIN(job->bytes - engine->bytes_sent, engine->config->piece_bytes);
    if (bytes) {
        engine->bytes_sent += bytes;
        uint64_t wire_bytes =
            job->wire_bytes ? divide_up(bytes * job->wire_bytes, job->bytes) : bytes;
        uint64_t copied_ps =
            fabric_copy(engine->port, job->from, job->to, bytes, wire_bytes, time_ps);
        uint64_t issued_ps = time_ps + transfer_time_ps(bytes, engine->config->bandwidth);
        event_schedule(queue_of(engine), event, MAX(copied_ps, issued_ps));
        return;
    }
    engine->first = job->next;
    if (engine->first)
        start_first_job(engine, time_ps);
    job->done(job, time_ps);
}

void copy_engine_init(CopyEngine *engine, const CopyConfig *config, const FabricPort *port)
{
    *engine = (CopyEngine){.event.run = advance, .config = config, .port = port};
}

void copy_engine_submit(CopyEngine *engine, CopyJob *job)
{
    job->next = NULL;
    if (engine->first) {
        engine->last->next = job;
    } else {
        engine->first = job;
        start_first_job(engine, job->start_ps);
    }
    engine->last = job;
}

#include "models/replay/batch.h"

#include "sim/cores.h"

#include <jansson.h>

enum { TICK_US = 100000 };

typedef struct {
    const Batch *batch;
    size_t index;
    GError *error;
} Job;

static void run_job(void *data, void *finished)
{
    Job *job = data;
    job->batch->run(job->batch->user, job->index, &job->error);
    g_async_queue_push(finished, job);
}

bool batch_run(const Batch *batch, GError **error)
{
    g_autofree Job *jobs = g_new(Job, batch->count);
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    /* Jansson seeds its hash on first use, which must not happen in two threads at once. */
    json_object_seed(0);
    size_t threads = batch->is_serial ? 1 : CLAMP(batch->count, 1, usable_cores());
    GThreadPool *pool = g_thread_pool_new(run_job, finished, (int)threads, TRUE, NULL);
    for (size_t i = 0; i < batch->count; i++) {
        jobs[i] = (Job){batch, i, NULL};
        g_thread_pool_push(pool, &jobs[i], NULL);
    }
    for (size_t done = 0; done < batch->count;
         done += g_async_queue_timeout_pop(finished, TICK_US) != NULL)
        if (batch->tick)
            batch->tick(batch->user, done);
    g_thread_pool_free(pool, FALSE, TRUE);

    bool all_ran = true;
    for (Job *job = jobs; job < jobs + batch->count; job++) {
        if (job->error)
            sim_error_set(error, (SimErrorCode)job->error->code, "%s", job->error->message);
        all_ran &= !job->error;
        g_clear_error(&job->error);
    }
    return all_ran;
}

#include "models/replay/replay_private.h"

#include "sim/cores.h"

enum { TICK_US = 100000 };

typedef struct {
    Replay *replay;
    json_t *result;
    GError *error;
} Job;

static void run_job(void *data, void *finished)
{
    Job *job = data;
    job->result = replay_run(job->replay, &job->error);
    g_async_queue_push(finished, job);
}

json_t *replay_run_all(GPtrArray *replays, void (*tick)(void *user), void *user, GError **error)
{
    g_autofree Job *jobs = g_new0(Job, replays->len);
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    /* Runs that write one timeline must take turns. */
    bool serial = replays->len && ((Replay *)replays->pdata[0])->options.timeline;
    json_object_seed(0);
    GThreadPool *pool = g_thread_pool_new(
        run_job, finished, serial ? 1 : (int)MIN(replays->len, usable_cores()), TRUE, NULL);
    for (guint i = 0; i < replays->len; i++) {
        jobs[i].replay = replays->pdata[i];
        g_thread_pool_push(pool, &jobs[i], NULL);
    }
    for (guint done = 0; done < replays->len;
         done += g_async_queue_timeout_pop(finished, TICK_US) != NULL)
        if (tick)
            tick(user);
    g_thread_pool_free(pool, FALSE, TRUE);

    g_autoptr(json_t) results = json_array();
    for (guint i = 0; i < replays->len; i++) {
        json_array_append_new(results, jobs[i].result);
        if (jobs[i].error)
            sim_error_set(error, (SimErrorCode)jobs[i].error->code, "%s", jobs[i].error->message);
        g_clear_error(&jobs[i].error);
    }
    return json_array_size(results) == replays->len ? g_steal_pointer(&results) : NULL;
}

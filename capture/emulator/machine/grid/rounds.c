#include "capture/emulator/machine/grid/rounds.h"

#include "capture/client/quiet_thread.h"
#include "capture/emulator/machine/grid/core.h"
#include "capture/emulator/machine/grid/cta.h"
#include "capture/emulator/machine/memory/journal.h"
#include "capture/emulator/machine/trace/outbox.h"

#include <stdatomic.h>

/* A share is some CTAs in a row, which one core takes at a time. */
enum { SHARE_INSTRUCTIONS = 1 << 16, FIRST_SHARES_PER_CORE = 2, MOST_SHARES_PER_CORE = 32 };

typedef struct {
    uint64_t first_cta, end_cta, ctas_per_share;
    GPtrArray *messages; /* for each share, a GPtrArray of GBytes */
    atomic_uint next_share;
    atomic_bool is_spoilt;
} Round;

typedef struct {
    Round *round;
    Core *core;
    pthread_t thread;
    bool has_thread;
} Worker;

static void *work(void *data)
{
    Worker *worker = data;
    Round *round = worker->round;
    Outbox *outbox = worker->core->outbox;
    Cta *cta = cta_new(worker->core);
    for (unsigned share;
         !round->is_spoilt && (share = round->next_share++) < round->messages->len;) {
        uint64_t first = round->first_cta + share * round->ctas_per_share;
        outbox->kept = round->messages->pdata[share];
        for (uint64_t i = first;
             !round->is_spoilt && i < MIN(first + round->ctas_per_share, round->end_cta); i++) {
            cta_become(cta, i);
            if (cta_run(cta) == CTA_ENDED)
                cta_send_ops(cta);
            else
                round->is_spoilt = true;
        }
        outbox_flush(outbox);
    }
    cta_free(cta);
    return NULL;
}

/* A thread inherits the floating-point settings. */
static void start(Worker *workers, unsigned count, Round *round, const Core *model,
                  Originals *originals)
{
    for (Worker *worker = workers; worker < workers + count; worker++) {
        *worker = (Worker){.round = round, .core = core_new(model->setting, model->written_starts)};
        worker->core->journal = journal_new(originals);
        worker->has_thread = start_quiet_thread(&worker->thread, work, worker);
        if (!worker->has_thread)
            round->is_spoilt = true;
    }
}

static void add_totals(LaunchTotals *sum, const LaunchTotals *part)
{
    sum->instructions += part->instructions;
    sum->shared_accesses += part->shared_accesses;
    sum->shared_transactions += part->shared_transactions;
    sum->compute_ns += part->compute_ns;
    sum->skipped_lanes += part->skipped_lanes;
}

/* Keeps the round or undoes it. False if it is not worth trying again. */
static bool settle(Worker *workers, unsigned count, Round *round, Core *core)
{
    bool has_learnt = false;
    for (unsigned i = 0; i < count; i++)
        if (workers[i].has_thread)
            pthread_join(workers[i].thread, NULL);
    for (unsigned i = 0; i < count; i++)
        for (unsigned other = 0; other < i && !round->is_spoilt; other++)
            round->is_spoilt =
                journals_conflict(workers[i].core->journal, workers[other].core->journal);
    for (Worker *worker = workers; worker < workers + count; worker++) {
        if (worker->core->newly_written_start)
            has_learnt |= g_hash_table_add(core->written_starts,
                                           GSIZE_TO_POINTER(worker->core->newly_written_start));
        if (round->is_spoilt)
            journal_undo(worker->core->journal);
        else
            add_totals(&core->totals, &worker->core->totals);
        journal_free(worker->core->journal);
        core_free(worker->core);
    }
    return !round->is_spoilt || has_learnt;
}

/* Takes the messages, which may be null. */
static void send_messages(const Host *host, GPtrArray *messages)
{
    for (guint share = 0; messages && share < messages->len; share++) {
        const GPtrArray *own = messages->pdata[share];
        for (guint i = 0; i < own->len; i++)
            host->send(host->user, g_bytes_get_data(own->pdata[i], NULL),
                       g_bytes_get_size(own->pdata[i]), true);
    }
    g_clear_pointer(&messages, g_ptr_array_unref);
}

uint64_t rounds_run(Core *core, uint64_t first, uint64_t instructions_per_cta)
{
    const KernelLaunch *launch = &core->setting->launch;
    uint64_t ctas = core->setting->ctas, shares_per_core = FIRST_SHARES_PER_CORE;
    uint64_t ctas_per_share = divide_up(SHARE_INSTRUCTIONS, instructions_per_cta);
    uint64_t most_shares_per_core = divide_up((uint64_t)MOST_SHARES_PER_CORE * SHARE_INSTRUCTIONS,
                                              ctas_per_share * instructions_per_cta);
    g_autofree Worker *workers = g_new(Worker, launch->threads);
    GPtrArray *unsent = NULL;
    outbox_flush(core->outbox);
    for (bool goes_on = true; goes_on && first < ctas;) {
        uint64_t count = MIN(ctas - first, MIN(shares_per_core, most_shares_per_core) *
                                               launch->threads * ctas_per_share);
        Round round = {first,
                       first + count,
                       ctas_per_share,
                       g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
                       0,
                       false};
        while (round.messages->len < divide_up(count, ctas_per_share))
            g_ptr_array_add(round.messages,
                            g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref));
        unsigned threads = MIN(launch->threads, round.messages->len);
        Originals *originals = originals_new();
        start(workers, threads, &round, core, originals);
        /* The recorder takes in one round while the next runs. */
        send_messages(&launch->host, g_steal_pointer(&unsent));
        goes_on = settle(workers, threads, &round, core);
        originals_free(originals);
        if (round.is_spoilt) {
            g_ptr_array_unref(round.messages);
            continue;
        }
        unsent = round.messages;
        first += count;
        core->totals.concurrent_ctas += count;
        shares_per_core = MIN(2 * shares_per_core, MOST_SHARES_PER_CORE);
        launch->host.report_progress(launch->host.user, count);
    }
    send_messages(&launch->host, unsent);
    return first;
}

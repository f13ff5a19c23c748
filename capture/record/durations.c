#include "capture/record/durations.h"

typedef struct {
    uint64_t start_ns, duration_ns;
    uint32_t registers, shared_bytes;
} Timed;

struct Durations {
    char *rank, *failure;
    GHashTable *by_signature; /* to a GArray of Timed */
};

char *launch_signature(const char *symbol, Shape shape, int device)
{
    return g_strdup_printf("%d %u,%u,%u %u,%u,%u %s", device, shape.grid[0], shape.grid[1],
                           shape.grid[2], shape.block[0], shape.block[1], shape.block[2], symbol);
}

Durations *durations_new(const char *rank)
{
    Durations durations = {
        g_strdup(rank), NULL,
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref)};
    return g_memdup2(&durations, sizeof durations);
}

void durations_free(Durations *durations)
{
    g_hash_table_unref(durations->by_signature);
    g_free(durations->failure);
    g_free(durations->rank);
    g_free(durations);
}

const char *durations_rank(const Durations *durations)
{
    return durations->rank;
}

bool durations_hear(void *data, Received received)
{
    Durations *durations = data;
    const Message *message = received.message;
    if (message->kind == MESSAGE_FAILURE)
        durations->failure = g_strconcat("there are no durations: ", received.payload, NULL);
    if (message->kind != MESSAGE_DURATION)
        return false;
    g_autofree char *signature =
        launch_signature(received.payload, message->timed.shape, message->device);
    if (!g_hash_table_contains(durations->by_signature, signature))
        g_hash_table_insert(durations->by_signature, g_strdup(signature),
                            g_array_new(FALSE, FALSE, sizeof(Timed)));
    Timed timed = {message->timed.start_ns, message->timed.duration_ns, message->timed.registers,
                   message->timed.shared_bytes};
    g_array_append_val(g_hash_table_lookup(durations->by_signature, signature), timed);
    return true;
}

static int by_start(const void *a, const void *b)
{
    const Timed *left = a, *right = b;
    return (left->start_ns > right->start_ns) - (left->start_ns < right->start_ns);
}

static void sort_launches(void *signature G_GNUC_UNUSED, void *launches, void *unused G_GNUC_UNUSED)
{
    g_array_sort(launches, by_start);
}

void durations_attach(Durations *durations, Recording *recording)
{
    if (durations->failure) {
        recording_warn(recording, durations->failure);
        return;
    }
    g_hash_table_foreach(durations->by_signature, sort_launches, NULL);
    guint unmatched = 0, far = 0;
    for (guint i = 0; i < recording->kernels->len; i++) {
        const RecordedKernel *kernel = recording->kernels->pdata[i];
        Launch *launch = &trace_at(recording->trace, kernel->item)->launch;
        const GArray *launches = g_hash_table_lookup(durations->by_signature, kernel->signature);
        bool matches = launches && launches->len == GPOINTER_TO_SIZE(g_hash_table_lookup(
                                                        recording->occurrences, kernel->signature));
        unmatched += !matches;
        far += matches && kernel->touches_far_memory;
        if (!launches)
            continue;
        const Timed *timed = &g_array_index(launches, Timed, matches ? kernel->occurrence : 0);
        launch->registers = timed->registers;
        launch->shared_bytes = timed->shared_bytes;
        launch->native_ns = matches && !kernel->touches_far_memory ? timed->duration_ns : 0;
    }
    if (unmatched)
        trace_warn(recording->trace,
                   "the timing run launched different kernels, so %u of %u have no duration",
                   unmatched, recording->kernels->len);
    if (far)
        trace_warn(recording->trace,
                   "%u kernels have no duration, since they used managed, host or peer memory, and "
                   "their time was not all compute",
                   far);
}

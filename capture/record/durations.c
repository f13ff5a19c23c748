#include "capture/record/durations.h"

typedef struct {
    uint64_t start_ns, duration_ns;
    uint32_t call, registers, shared_bytes;
} Timed;

struct Durations {
    char *rank, *failure;
    uint64_t first_start_ns;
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
        g_strdup(rank), NULL, UINT64_MAX,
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
    /* A program that exits without waiting leaves records unfinished. */
    uint64_t start_ns = message->timed.start_ns ? message->timed.start_ns : UINT64_MAX;
    uint64_t duration_ns = message->timed.end_ns > start_ns ? message->timed.end_ns - start_ns : 0;
    Timed timed = {start_ns, duration_ns <= LONGEST_DURATION_NS ? duration_ns : 0,
                   message->timed.call, message->timed.registers, message->timed.shared_bytes};
    durations->first_start_ns = MIN(durations->first_start_ns, start_ns);
    g_array_append_val(g_hash_table_lookup(durations->by_signature, signature), timed);
    return true;
}

static bool has_as_many(const Durations *durations, const Recording *recording,
                        const char *signature)
{
    const GArray *launches = g_hash_table_lookup(durations->by_signature, signature);
    return launches && launches->len ==
                           GPOINTER_TO_SIZE(g_hash_table_lookup(recording->occurrences, signature));
}

static bool has_same_launches(const Durations *durations, const Recording *recording)
{
    g_autofree void **signatures = g_hash_table_get_keys_as_array(recording->occurrences, NULL);
    for (void **signature = signatures; *signature; signature++)
        if (!has_as_many(durations, recording, *signature))
            return false;
    return g_hash_table_size(durations->by_signature) == g_hash_table_size(recording->occurrences);
}

bool durations_suit_better(const Durations *one, const Durations *other, const Recording *recording)
{
    bool is_same = has_same_launches(one, recording);
    return is_same != has_same_launches(other, recording)
               ? is_same
               : one->first_start_ns < other->first_start_ns;
}

/* The kernels of a graph have one call. */
static int by_launch(const void *a, const void *b)
{
    const Timed *left = a, *right = b;
    if (left->call != right->call)
        return left->call < right->call ? -1 : 1;
    return (left->start_ns > right->start_ns) - (left->start_ns < right->start_ns);
}

static void sort_launches(void *signature G_GNUC_UNUSED, void *launches, void *unused G_GNUC_UNUSED)
{
    g_array_sort(launches, by_launch);
}

void durations_attach(Durations *durations, Recording *recording)
{
    if (durations->failure) {
        recording_warn(recording, durations->failure);
        return;
    }
    g_hash_table_foreach(durations->by_signature, sort_launches, NULL);
    guint unmatched = 0, far = 0, unfinished = 0;
    for (guint i = 0; i < recording->kernels->len; i++) {
        const RecordedKernel *kernel = recording->kernels->pdata[i];
        Launch *launch = &trace_at(recording->trace, kernel->item)->launch;
        const GArray *launches = g_hash_table_lookup(durations->by_signature, kernel->signature);
        bool matches = has_as_many(durations, recording, kernel->signature);
        unmatched += !matches;
        far += matches && kernel->touches_far_memory;
        if (!launches)
            continue;
        const Timed *timed = &g_array_index(launches, Timed, matches ? kernel->occurrence : 0);
        unfinished += matches && !timed->duration_ns;
        launch->registers = timed->registers;
        launch->shared_bytes = timed->shared_bytes;
        launch->native_ns = matches && !kernel->touches_far_memory ? timed->duration_ns : 0;
    }
    if (unmatched)
        trace_warn(recording->trace,
                   "the timing run launched different kernels, so %u of %u have no duration",
                   unmatched, recording->kernels->len);
    if (unfinished)
        trace_warn(recording->trace,
                   "%u kernels have no duration, since the timing run did not wait for their end",
                   unfinished);
    if (far)
        trace_warn(recording->trace,
                   "%u kernels have no duration, since they used managed, host or peer memory, and "
                   "their time was not all compute",
                   far);
}

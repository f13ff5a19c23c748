#include <umsim/policy.h>

enum { ENTRIES, PAYLOAD, SUBHEADER, WINDOW };
enum { PACKETS, STORES };

typedef struct {
    uint64_t address;
    UmsimLineBytes written;
} Entry;

/* From one GPU to one other. */
typedef struct {
    Entry *entries;
    uint64_t count, bytes;
    uint64_t left_ps; /* when the previous packet has gone, so that the next can fill */
} Queue;

static void start(UmsimContext *context)
{
    size_t processors = umsim_machine(context)->gpu_count + 1;
    *(Queue **)umsim_state(context) =
        umsim_allocate(context, processors * processors * sizeof(Queue));
}

static Queue *queue_of(UmsimContext *context, UmsimProcessor from, UmsimProcessor to)
{
    return *(Queue **)umsim_state(context) +
           (size_t)from * (umsim_machine(context)->gpu_count + 1) + to;
}

static unsigned count_runs(UmsimLineBytes line)
{
    return (unsigned)(__builtin_popcountll(line.halves[0] & ~(line.halves[0] << 1)) +
                      __builtin_popcountll(line.halves[1] &
                                           ~(line.halves[1] << 1 | line.halves[0] >> 63)));
}

static void flush(UmsimContext *context, UmsimProcessor from, UmsimProcessor to)
{
    Queue *queue = queue_of(context, from, to);
    if (!queue->count)
        return;
    uint64_t runs = 0;
    for (uint64_t i = 0; i < queue->count; i++)
        runs += count_runs(queue->entries[i].written);
    queue->left_ps = umsim_send_packet(context, from, to, queue->bytes,
                                       runs * umsim_parameter(context, SUBHEADER));
    queue->count = queue->bytes = 0;
    umsim_count(context, PACKETS, 1);
}

static void send(UmsimContext *context, UmsimRequest *request)
{
    if (request->home == UMSIM_CPU)
        return;
    Queue *queue = queue_of(context, request->requester, request->home);
    uint64_t slot = 0, window = umsim_parameter(context, WINDOW),
             capacity = umsim_parameter(context, ENTRIES);
    while (slot < queue->count && queue->entries[slot].address != request->address)
        slot++;
    if (request->kind != UMSIM_STORE) {
        if (slot < queue->count)
            flush(context, request->requester, request->home);
        return;
    }
    if (!queue->entries)
        queue->entries = umsim_allocate(context, capacity * sizeof(Entry));
    request->absorbed = true;
    request->ready_ps = request->ready_ps > queue->left_ps ? request->ready_ps : queue->left_ps;
    if (slot == capacity || queue->bytes + request->bytes > umsim_parameter(context, PAYLOAD) ||
        (queue->count && queue->entries[0].address / window != request->address / window)) {
        flush(context, request->requester, request->home);
        slot = 0;
    }
    Entry *entry = &queue->entries[slot];
    if (slot == queue->count)
        queue->entries[queue->count++] = (Entry){.address = request->address};
    queue->bytes -= umsim_line_bytes_count(entry->written);
    umsim_line_bytes_add(&entry->written, request->offset, request->bytes);
    queue->bytes += umsim_line_bytes_count(entry->written);
    umsim_count(context, STORES, 1);
}

static void on_fence(UmsimContext *context, UmsimFence *fence)
{
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus)
        flush(context, fence->gpu, gpu);
}

const UmsimPolicy finepack_policy = {
    UMSIM_POLICY_HEADER,
    .name = "finepack",
    .summary = "Stores to a peer are merged, and packed under one header",
    .paper = "Muthukrishnan et al., HPCA 2023",
    .parameters =
        (const UmsimParameter[]){
            {"entries", UMSIM_COUNT, "64", 1, 4096, "Lines buffered for each peer"},
            {"payload", UMSIM_BYTES, "4KiB", 128, 1 << 20, "The most data in a packet"},
            {"subheader", UMSIM_BYTES, "5B", 0, 128, "For each run of bytes"},
            {"window", UMSIM_BYTES, "1GiB", 128, UINT64_C(1) << 57,
             "The addresses that one packet can reach"},
            {0},
        },
    .counters = (const char *const[]){"packets", "stores", NULL},
    .state_bytes = sizeof(Queue *),
    .start = start,
    .send = send,
    .on_fence = on_fence,
};

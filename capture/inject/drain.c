#include "capture/inject/drain.h"

#include "capture/client/quiet_thread.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { IDLE_US = 20, BATCH_BYTES = 1 << 17 };

/* The device polls `drained`, so it has a line to itself. */
typedef struct {
    uint64_t drained, padding[15];
    RingRecord records[];
} HostRing;

typedef struct {
    Ring ring;
    RingArgument plain, in_graph;
} DeviceRing;

struct Drain {
    CUcontext context;
    uint64_t capacity;
    HostRing *host;
    DeviceRing *device;
    pthread_t thread;
    atomic_bool kernels_have_ended;
    uint32_t launch_count;
    uint16_t slots[RING_SLOTS];                  /* of each launch */
    _Atomic uint32_t launches_after[RING_SLOTS]; /* each slot's launch, plus 1 */
    RingTotals totals[RING_SLOTS];
    uint64_t batch[BATCH_BYTES / sizeof(uint64_t)];
};

static bool set_up_device(Drain *drain, Sanitizer_StreamHandle stream)
{
    DeviceRing *image = calloc(1, sizeof *image);
    image->ring.capacity = drain->capacity;
    image->ring.records = drain->host->records;
    image->ring.drained = &drain->host->drained;
    image->plain = (RingArgument){&drain->device->ring, 0};
    image->in_graph = (RingArgument){&drain->device->ring, RING_SLOTS - 1};
    bool copied =
        succeeded(sanitizerMemcpyHostToDeviceAsync(drain->device, image, sizeof *image, stream),
                  "setting up the buffer");
    free(image);
    return copied;
}

Drain *drain_new(CUcontext context, Sanitizer_StreamHandle stream)
{
    Drain *drain = calloc(1, sizeof *drain);
    const char *records = getenv(ENV_RECORDS);
    drain->context = context;
    drain->capacity = records ? strtoull(records, NULL, 10) : 1;
    size_t bytes = sizeof(HostRing) + drain->capacity * sizeof(RingRecord);
    if (succeeded(sanitizerAllocHost(context, (void **)&drain->host, bytes),
                  "allocating the buffer") &&
        succeeded(sanitizerAlloc(context, (void **)&drain->device, sizeof(DeviceRing)),
                  "allocating GPU memory") &&
        set_up_device(drain, stream)) {
        memset(drain->host, 0, bytes);
        return drain;
    }
    drain_free(drain);
    return NULL;
}

void drain_free(Drain *drain)
{
    if (drain->host)
        sanitizerFreeHost(drain->context, drain->host);
    if (drain->device)
        sanitizerFree(drain->context, drain->device);
    free(drain);
}

const RingArgument *drain_argument(const Drain *drain, bool is_graph)
{
    return is_graph ? &drain->device->in_graph : &drain->device->plain;
}

/* Returns the end of what it wrote. A null address is an asynchronous copy of nothing. */
static uint64_t *pack(const RingRecord *record, uint32_t launch, uint64_t *out)
{
    SentInstruction sent = {record->instruction, 0};
    sent.instruction.launch = (uint16_t)launch;
    uint64_t *addresses = out + sizeof sent / sizeof *out, bytes = sent.instruction.bytes_per_lane;
    bool adjoin = true;
    for (uint32_t lanes = sent.instruction.lanes; lanes; lanes &= lanes - 1) {
        uint64_t address = addresses[sent.address_count] = record->addresses[__builtin_ctz(lanes)];
        adjoin &= !address || address == addresses[0] + sent.address_count * bytes;
        sent.address_count += address != 0;
    }
    if (adjoin && sent.address_count) {
        sent.instruction.bytes_per_lane *= (uint32_t)sent.address_count;
        sent.address_count = 1;
    }
    memcpy(out, &sent, sizeof sent);
    return addresses + sent.address_count;
}

/* False if there was nothing. It goes on after the recorder has gone, or the kernel would hang. */
static bool send_some(Drain *drain)
{
    const uint64_t *limit = drain->batch + (BATCH_BYTES - sizeof(RingRecord)) / sizeof(uint64_t);
    uint64_t *out = drain->batch, next = drain->host->drained;
    for (; out <= limit; next++) {
        const RingRecord *record = &drain->host->records[next & (drain->capacity - 1)];
        if (__atomic_load_n(&record->ticket, __ATOMIC_ACQUIRE) != next + 1)
            break;
        uint32_t after = drain->launches_after[record->instruction.launch];
        out = after ? pack(record, after - 1, out) : out;
    }
    if (next == drain->host->drained)
        return false;
    __atomic_store_n(&drain->host->drained, next, __ATOMIC_RELEASE);
    channel_send((Message){.kind = MESSAGE_INSTRUCTIONS, .context = (uintptr_t)drain->context},
                 drain->batch, (size_t)(out - drain->batch) * sizeof *out);
    return true;
}

static void *run_drain(void *data)
{
    Drain *drain = data;
    while (!drain->kernels_have_ended)
        if (!send_some(drain))
            usleep(IDLE_US);
    return NULL;
}

static void start(Drain *drain)
{
    drain->kernels_have_ended = false;
    if (!start_quiet_thread(&drain->thread, run_drain, drain)) {
        drain->kernels_have_ended = true;
        channel_say(MESSAGE_FAILURE, "cannot start a thread to empty the buffer");
    }
}

void drain_add_launch(Drain *drain, uint16_t slot)
{
    drain->slots[drain->launch_count] = slot;
    drain->launches_after[slot] = ++drain->launch_count;
    if (drain->launch_count == 1)
        start(drain);
}

uint32_t drain_launch_count(const Drain *drain)
{
    return drain->launch_count;
}

/* Nodes that are not recorded may have counted too, in any slot. */
static void send_ends(Drain *drain, Sanitizer_StreamHandle stream, bool is_graph)
{
    size_t first = RING_SLOTS, last = 0;
    for (const uint16_t *slot = drain->slots; slot < drain->slots + drain->launch_count; slot++) {
        first = *slot < first ? *slot : first;
        last = *slot > last ? *slot : last;
    }
    RingTotals *on_device = drain->device->ring.totals, *totals = drain->totals;
    bool is_read =
        succeeded(sanitizerMemcpyDeviceToHost(totals + first, on_device + first,
                                              (last + 1 - first) * sizeof *totals, stream),
                  "reading totals") &&
        succeeded(
            sanitizerMemset(on_device, 0, (is_graph ? RING_SLOTS : 1) * sizeof *totals, stream),
            "clearing totals") &&
        succeeded(sanitizerStreamSynchronize(stream), "clearing totals");
    for (uint32_t i = 0; is_read && i < drain->launch_count; i++) {
        const RingTotals *own = &totals[drain->slots[i]];
        channel_send(
            (Message){.kind = MESSAGE_LAUNCH_END,
                      .context = (uintptr_t)drain->context,
                      .totals = {own->ctas, own->shared_accesses, own->shared_transactions, 0}},
            NULL, 0);
    }
}

void drain_finish(Drain *drain, Sanitizer_StreamHandle stream, bool is_graph)
{
    bool ran = succeeded(sanitizerStreamSynchronize(stream), "running a kernel on the device");
    if (!atomic_exchange(&drain->kernels_have_ended, true))
        pthread_join(drain->thread, NULL);
    while (send_some(drain))
        continue;
    if (ran)
        send_ends(drain, stream, is_graph);
    while (drain->launch_count)
        drain->launches_after[drain->slots[--drain->launch_count]] = 0;
}

#include "capture/inject/inject.h"

#include <pthread.h>
#include <signal.h>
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
    RingLaunch launches[RING_MOST_LAUNCHES];
} DeviceRing;

struct Drain {
    CUcontext context;
    uint64_t capacity;
    HostRing *host;
    DeviceRing *device;
    pthread_t thread;
    atomic_bool kernels_have_ended;
    uint64_t batch[BATCH_BYTES / sizeof(uint64_t)];
};

static bool set_up_device(Drain *drain, Sanitizer_StreamHandle stream)
{
    DeviceRing *image = calloc(1, sizeof *image);
    image->ring = (Ring){0, 0, drain->capacity, drain->host->records, &drain->host->drained};
    for (uint64_t i = 0; i < RING_MOST_LAUNCHES; i++)
        image->launches[i] = (RingLaunch){.ring = &drain->device->ring, .index = i};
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

RingLaunch *drain_launches(const Drain *drain)
{
    return drain->device->launches;
}

/* Returns the end of what it wrote. A null address is an asynchronous copy of nothing. */
static uint64_t *pack(const RingRecord *record, uint64_t *out)
{
    SentInstruction sent = {record->instruction, 0};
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
        out = pack(record, out);
    }
    if (out == drain->batch)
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

void drain_start(Drain *drain)
{
    /* The program's signals are not for this thread. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    drain->kernels_have_ended = false;
    if (pthread_create(&drain->thread, NULL, run_drain, drain) != 0) {
        drain->kernels_have_ended = true;
        channel_say(MESSAGE_FAILURE, "cannot start a thread to empty the buffer");
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void drain_finish(Drain *drain)
{
    if (!atomic_exchange(&drain->kernels_have_ended, true))
        pthread_join(drain->thread, NULL);
    while (send_some(drain))
        continue;
}

#include "tests/capture/stand_in_cupti.h"

#include <cupti_activity.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { MOST_RECORDS = 256, REGISTERS = 24, SHARED_BYTES = 512 };

uint64_t cupti_unit_ns = 1000;

static CUpti_BuffersCallbackRequestFunc request_buffer;
static CUpti_BuffersCallbackCompleteFunc complete_buffer;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static CUpti_ActivityKernel9 records[MOST_RECORDS];
static _Atomic unsigned record_count;

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, readability-inconsistent-declaration-parameter-name)
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete)
{
    request_buffer = request;
    complete_buffer = complete;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    pthread_mutex_lock(&lock);
    bool may_return = record_count;
    for (unsigned i = 0; i < record_count; i++)
        may_return &= records[i].end || flag == CUPTI_ACTIVITY_FLAG_FLUSH_FORCED;
    if (may_return) {
        uint8_t *buffer = NULL;
        size_t bytes = 0, most_records = 0;
        request_buffer(&buffer, &bytes, &most_records);
        for (unsigned i = 0; i < record_count; i++)
            ((CUpti_ActivityKernel9 *)buffer)[i] = records[record_count - 1 - i];
        complete_buffer(NULL, 0, buffer, bytes, record_count * sizeof *records);
        record_count = 0;
    }
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t used, CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + sizeof *records : buffer;
    *record = (CUpti_Activity *)next;
    return next < buffer + used ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}
// NOLINTEND(misc-unused-parameters, readability-inconsistent-declaration-parameter-name)

bool gpu_is_timing(void)
{
    return getenv("CUDA_INJECTION64_PATH") != NULL;
}

void cupti_start(void)
{
    int (*initialise)(void) = NULL;
    if (!gpu_is_timing() || request_buffer)
        return;
    *(void **)&initialise =
        dlsym(dlopen(getenv("CUDA_INJECTION64_PATH"), RTLD_NOW), "InitializeInjection");
    initialise();
}

void cupti_note(const Gpu *gpu, const Kernel *kernel)
{
    static _Thread_local unsigned launches;
    static uint32_t calls;
    struct timespec now;
    if (!request_buffer)
        return;
    pthread_mutex_lock(&lock);
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t start_ns =
        cupti_unit_ns ? (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec : 0;
    records[record_count++ % MOST_RECORDS] =
        (CUpti_ActivityKernel9){.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                .name = kernel->symbol,
                                .deviceId = (uint32_t)gpu->device,
                                .correlationId = ++calls,
                                .start = start_ns ? start_ns : has_quirk("started"),
                                .end = start_ns + cupti_unit_ns * ++launches,
                                .gridX = (int32_t)kernel->ctas,
                                .gridY = 1,
                                .gridZ = 1,
                                .blockX = (int32_t)kernel->warps * RING_LANES,
                                .blockY = 1,
                                .blockZ = 1,
                                .registersPerThread = REGISTERS,
                                .dynamicSharedMemory = SHARED_BYTES};
    pthread_mutex_unlock(&lock);
}

void cupti_await_flush(void)
{
    for (int tries = 0; record_count && tries < 10000; tries++)
        usleep(1000);
}

/* The library of the timing run, which the driver loads through CUDA_INJECTION64_PATH. */
#include "capture/client/channel.h"
#include "capture/client/quiet_thread.h"

#include <cupti.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUFFER_BYTES = 8 << 20, FLUSH_US = 50000 };

static pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;
static pid_t owner;

static void CUPTIAPI lend_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records)
{
    *buffer = malloc(*bytes = BUFFER_BYTES);
    *most_records = 0;
}

/* Later versions of the record only add to the ninth. */
static void CUPTIAPI send_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                                 size_t used_bytes)
{
    (void)context, (void)stream, (void)bytes;
    for (CUpti_Activity *activity = NULL;
         cuptiActivityGetNextRecord(buffer, used_bytes, &activity) == CUPTI_SUCCESS;) {
        const CUpti_ActivityKernel9 *kernel = (const void *)activity;
        if (activity->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
            continue;
        Shape shape = {
            {(uint32_t)kernel->gridX, (uint32_t)kernel->gridY, (uint32_t)kernel->gridZ},
            {(uint32_t)kernel->blockX, (uint32_t)kernel->blockY, (uint32_t)kernel->blockZ}};
        channel_send_texts((Message){.kind = MESSAGE_DURATION,
                                     .device = (int32_t)kernel->deviceId,
                                     .timed = {shape, kernel->start, kernel->end,
                                               kernel->correlationId, kernel->registersPerThread,
                                               (uint32_t)(kernel->staticSharedMemory +
                                                          kernel->dynamicSharedMemory)}},
                           (const char *const[]){kernel->name, NULL});
    }
    free(buffer);
}

/* A process that ends in _exit, as Python's workers do, never flushes. CUPTI's own periodic flush
 * returns only full buffers. */
static void *flush_often(void *unused)
{
    for (;;) {
        usleep(FLUSH_US);
        pthread_mutex_lock(&flush_lock);
        cuptiActivityFlushAll(0);
        pthread_mutex_unlock(&flush_lock);
    }
    return unused;
}

/* It keeps the lock, since CUPTI is about to be unloaded. */
static void flush_at_exit(void)
{
    if (getpid() != owner)
        return;
    pthread_mutex_lock(&flush_lock);
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    channel_say_goodbye();
}

static bool arrange_flushes(void)
{
    pthread_t thread;
    owner = getpid();
    return atexit(flush_at_exit) == 0 && start_quiet_thread(&thread, flush_often, NULL);
}

EXPORTED int InitializeInjection(void);
int InitializeInjection(void)
{
    const char *cause = "an unknown error";
    CUptiResult result = cuptiActivityRegisterCallbacks(lend_buffer, send_buffer);
    result = result == CUPTI_SUCCESS ? cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
                                     : result;
    if (result == CUPTI_SUCCESS)
        return arrange_flushes();
    cuptiGetResultString(result, &cause);
    channel_say(MESSAGE_FAILURE, "CUPTI refused with %s", cause);
    return 1;
}

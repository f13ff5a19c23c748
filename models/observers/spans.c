#include "models/observers/spans.h"

#include "models/driver/state/va_block.h"

static void on_batch_ended(void *timeline, const BatchReport *batch, uint64_t start_ps,
                           uint64_t end_ps)
{
    g_autofree char *track = g_strdup_printf("gpu%u fault batches", gpu_number(batch->gpu));
    timeline_add(timeline, track, "fault batch", start_ps, end_ps,
                 json_pack("{s:i, s:i, s:i}", "faults", batch->entry_count, "duplicates",
                           batch->duplicate_count, "blocks", batch->block_count));
}

static void on_copy_done(void *timeline, const UmsimBlock *block, const CopyJob *job, bool evicts,
                         uint64_t end_ps)
{
    static const char *const names[] = {"copy to GPU", "copy to host", "copy to peer", "zero"};
    const char *name = names[copy_direction(job->from, job->to)];
    g_autofree char *track =
        g_strdup_printf("gpu%u %s", gpu_number(copy_owner(job->from, job->to)), name);
    g_autofree char *address = g_strdup_printf("0x%" PRIx64, block->address);
    timeline_add(timeline, track, evicts ? "eviction copy" : name, job->start_ps, end_ps,
                 json_pack("{s:s, s:I, s:I}", "block", address, "bytes", (json_int_t)job->bytes,
                           "copies", (json_int_t)job->commands));
}

DriverObserver spans_observer(Timeline *timeline)
{
    return (DriverObserver){
        .user = timeline, .on_batch_ended = on_batch_ended, .on_copy_done = on_copy_done};
}

void spans_add_grid(Timeline *timeline, const char *name, uint64_t stream, UmsimProcessors gpus,
                    const GridProgress *grid, uint64_t start_ps, uint64_t end_ps)
{
    UMSIM_FOR_EACH_PROCESSOR (gpu, timeline ? gpus : 0) {
        g_autofree char *track = g_strdup_printf("gpu%u stream %" PRIu64, gpu_number(gpu), stream);
        timeline_add(timeline, track, name, start_ps, end_ps,
                     json_pack("{s:I}", "ctas", (json_int_t)grid->ctas_started[gpu]));
    }
}

void spans_add_call(Timeline *timeline, const char *kind, const char *name, uint64_t stream,
                    uint64_t start_ps, uint64_t end_ps)
{
    if (!timeline)
        return;
    g_autofree char *track = g_strdup_printf("%s, stream %" PRIu64, kind, stream);
    timeline_add(timeline, track, name, start_ps, end_ps, NULL);
}

void spans_add_cpu_launch(Timeline *timeline, const char *name, unsigned worker, uint64_t start_ps,
                          uint64_t end_ps)
{
    if (!timeline)
        return;
    g_autofree char *track = g_strdup_printf("cpu worker %u", worker);
    timeline_add(timeline, track, name, start_ps, end_ps, NULL);
}

#include "models/replay/replay_private.h"

static bool read_meta_number(const Trace *trace, const char *key, uint64_t scale, uint64_t *value,
                             GError **error)
{
    const char *text = trace_meta(trace, key);
    uint64_t millionths = 0;
    if (!text)
        return true;
    if (!quantity_parse(text, UNIT_RATIO, &millionths, NULL) || millionths < MILLIONTHS)
        return fail_input(error, "%s: meta %s=%s is not a number of at least 1", trace->name, key,
                          text);
    *value = millionths / (MILLIONTHS / scale);
    return true;
}

bool programs_find_capturing_gpus(Replay *replay, const GpuConfig *fallback, GError **error)
{
    for (unsigned i = 0; i < replay->program_count; i++) {
        const Trace *trace = replay->programs[i].span.origin;
        CapturingGpu *gpu = &replay->programs[i].capturing;
        *gpu = (CapturingGpu){fallback->sms, fallback->clock_hz};
        if (!read_meta_number(trace, "sms", 1, &gpu->sms, error) ||
            !read_meta_number(trace, "clock_mhz", MILLIONTHS, &gpu->clock_hz, error))
            return false;
    }
    return true;
}

static bool count_launches(Replay *replay, Program *program, GError **error)
{
    uint64_t launches = 0, warm_up = replay->run.warmup_launches;
    bool is_mixed = replay->trace->programs->len;
    program->next_launch = replay->launches;
    program->next_allocation = replay->allocations;
    program->first_counted_launch_item = UINT64_MAX;
    program->start_line_item = is_mixed ? program->span.first_item : SIZE_MAX;
    for (size_t i = program->span.first_item; i < program->span.end_item; i++) {
        const TraceItem *item = trace_at(replay->trace, i);
        replay->allocations += item->kind == ITEM_ALLOC;
        if (item->kind != ITEM_KERNEL)
            continue;
        if (launches + 1 == warm_up || (is_mixed && !launches))
            program->start_line_item = warm_up ? i + 1 : i;
        if (launches++ == warm_up)
            program->first_counted_launch_item = i;
        program->last_launch_item = i;
        replay->ctas_in_trace += item->launch.body->counts.ctas;
    }
    replay->launches += launches;
    if (!warm_up || warm_up < launches)
        return true;
    fail_input(error,
               "that leaves nothing to count, as %s has %" PRIu64 " launches (--repeat adds more)",
               is_mixed ? program->span.origin->name : "the trace", launches);
    return config_blame(replay->config, "run.warmup", error);
}

bool programs_plan(Replay *replay, GError **error)
{
    const Trace *trace = replay->trace;
    replay->program_count = MAX(1, trace->programs->len);
    replay->programs = g_new0(Program, replay->program_count);
    for (unsigned i = 0; i < replay->program_count; i++) {
        replay->programs[i].span = trace->programs->len
                                       ? g_array_index(trace->programs, TraceProgram, i)
                                       : (TraceProgram){trace, 0, trace->items->len};
        if (!count_launches(replay, &replay->programs[i], error))
            return false;
    }
    return true;
}

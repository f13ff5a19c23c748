#include "models/replay/repeats/extrapolation.h"

#include "models/result/fields.h"

#include <math.h>

LoopRecord loop_record_new(const Loop *loop)
{
    return (LoopRecord){loop, g_new0(uint64_t, loop->rounds),
                        g_array_new(FALSE, FALSE, sizeof(Gap))};
}

static const Gap *gap_of(const LoopRecord *record, guint index)
{
    return &g_array_index(record->gaps, Gap, index);
}

void loop_record_clear(LoopRecord *record)
{
    for (guint i = 0; i < record->gaps->len; i++)
        g_array_unref(gap_of(record, i)->figures);
    g_array_unref(record->gaps);
    g_free(record->end_ps);
}

/* The time of the gap's rounds from `first` on. */
static double gap_time_from_ps(const Gap *gap, uint64_t first)
{
    double before = (double)MIN(MAX(first, gap->first_round) - gap->first_round, gap->rounds);
    double slope_ps = (gap->last_round_ps - gap->first_round_ps) / (double)(gap->rounds - 1);
    return ((double)gap->rounds - before) *
           (gap->first_round_ps + slope_ps * before + gap->last_round_ps) / 2;
}

/* The mean over the later half of the rounds. An even number suits costs that alternate. */
static double steady_time_ps(const LoopRecord *record)
{
    uint64_t rounds = MAX(2, loop_whole_rounds(record->loop)), counted = MAX(1, rounds / 4 * 2);
    uint64_t start_ps = 0, end_ps = 0;
    for (uint64_t round = 0; round < rounds; round++) {
        end_ps = MAX(end_ps, record->end_ps[round]);
        start_ps = round < rounds - counted ? end_ps : start_ps;
    }
    double total_ps = (double)(end_ps - start_ps);
    for (guint i = 0; i < record->gaps->len; i++)
        total_ps += gap_time_from_ps(gap_of(record, i), rounds - counted);
    return total_ps / (double)counted;
}

static uint64_t whole_ns(double time_ps)
{
    return (uint64_t)round(time_ps / PS_PER_NS);
}

void put_rounds(json_t *result, const LoopRecord *records, size_t count, uint64_t launches)
{
    for (const LoopRecord *record = records; record < records + count; record++)
        if (2 * record->loop->rounds * record->loop->launches_per_round >= launches) {
            json_t *rounds = put_object(result, "rounds");
            put(rounds, "count", record->loop->rounds);
            put(rounds, "launches", record->loop->launches_per_round);
            put(rounds, "steady_time_ns", whole_ns(steady_time_ps(record)));
        }
}

/* The gaps so far, and how far the result's lists have been brought up to date with them. */
typedef struct {
    Tally *sum;
    json_t *kernels, *marks;
    size_t next_kernel, next_mark;
} Shift;

static void shift_until(Shift *shift, double launch, size_t marks)
{
    for (json_t *kernel; (kernel = json_array_get(shift->kernels, shift->next_kernel)) &&
                         json_number_at(kernel, "index") < launch;
         shift->next_kernel++)
        put(kernel, "start_ns",
            (uint64_t)round(json_number_at(kernel, "start_ns") + tally_time_ns(shift->sum)));
    for (; shift->next_mark < marks; shift->next_mark++)
        tally_add_to_mark(shift->sum, json_array_get(shift->marks, shift->next_mark));
}

void extrapolate_result(json_t *result, const Trace *trace, const LoopRecord *records, size_t count)
{
    g_autoptr(GArray) sum = tally_new();
    Shift shift = {sum, json_at(result, "kernels"), json_at(result, "marks"), 0, 0};
    json_t *spans = json_array();
    uint64_t launches = 0, launches_before = 0;
    double uncertainty_ps = 0;
    size_t item = 0;
    for (const LoopRecord *record = records; record < records + count; record++)
        for (guint i = 0; i < record->gaps->len; i++) {
            const Gap *gap = gap_of(record, i);
            for (; item < loop_item_of_round(record->loop, gap->first_round); item++)
                launches_before += trace_at(trace, item)->kind == ITEM_KERNEL;
            shift_until(&shift, (double)launches_before, gap->marks_before);
            tally_add(sum, gap->figures, 1);
            json_t *span = append_object(spans);
            put(span, "first_launch", launches_before);
            put(span, "launches", gap->rounds * record->loop->launches_per_round);
            put(span, "time_ns", whole_ns(gap_time_from_ps(gap, 0)));
            launches += gap->rounds * record->loop->launches_per_round;
            uncertainty_ps += gap->uncertainty_ps;
        }
    shift_until(&shift, INFINITY, json_array_size(shift.marks));
    tally_add_to_result(sum, result);
    json_t *extrapolated = put_object(result, "extrapolated");
    put(extrapolated, "launches", launches);
    put(extrapolated, "time_ns", (uint64_t)round(MAX(0, tally_time_ns(sum))));
    put(extrapolated, "uncertainty_ns", whole_ns(uncertainty_ps));
    json_object_set_new(extrapolated, "gaps", spans);
}

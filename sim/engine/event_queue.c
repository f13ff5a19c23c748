#include "sim/engine/event_queue.h"

#include "sim/cores.h"

#define NO_STEP UINT64_MAX

/* So much of the struct that holds a coming event is fetched ahead. */
enum { PREFETCHED_LINES = 4 };

typedef struct {
    Event *event;
    uint64_t step, serial;
} DistantEvent;

EventQueue *event_queue_new(uint64_t step_ps)
{
    EventQueue *queue = g_new0(EventQueue, 1);
    while (UINT64_C(1) << queue->step_shift < step_ps)
        queue->step_shift++;
    queue->step_end_ps = UINT64_C(1) << queue->step_shift;
    queue->pause_ps = END_OF_TIME_PS;
    queue->distant = g_sequence_new(g_free);
    queue->first_distant_step = NO_STEP;
    return queue;
}

void event_queue_free(EventQueue *queue)
{
    g_clear_error(&queue->error);
    g_sequence_free(queue->distant);
    g_free(queue);
}

static int compare_distant(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    const DistantEvent *left = a, *right = b;
    if (left->step != right->step)
        return left->step < right->step ? -1 : 1;
    return (left->serial > right->serial) - (left->serial < right->serial);
}

void event_schedule_distant(EventQueue *queue, Event *event)
{
    if (event->time_ps >= END_OF_TIME_PS) {
        event_queue_fail(queue, SIM_ERROR_INPUT,
                         "the simulated clock would pass its limit of 53 days");
        return;
    }
    DistantEvent *distant = g_new(DistantEvent, 1);
    *distant = (DistantEvent){event, event->time_ps >> queue->step_shift, queue->distant_serial++};
    g_sequence_insert_sorted(queue->distant, distant, compare_distant, NULL);
    queue->first_distant_step = MIN(queue->first_distant_step, distant->step);
}

/* Runs whenever the wheel turns, so these events precede any scheduled later for the same step. */
static void admit_distant(EventQueue *queue)
{
    while (queue->first_distant_step < queue->step + WHEEL_STEPS) {
        GSequenceIter *first = g_sequence_get_begin_iter(queue->distant);
        GSequenceIter *second = g_sequence_iter_next(first);
        Event *event = ((DistantEvent *)g_sequence_get(first))->event;
        g_sequence_remove(first);
        queue->first_distant_step = g_sequence_iter_is_end(second)
                                        ? NO_STEP
                                        : ((DistantEvent *)g_sequence_get(second))->step;
        event_schedule(queue, event, event->time_ps);
    }
}

static uint64_t next_occupied_step(const EventQueue *queue)
{
    for (uint64_t step = queue->step; step < queue->step + WHEEL_STEPS; step = (step | 63) + 1) {
        uint64_t ahead = queue->occupied[step % WHEEL_STEPS / 64] >> step % 64;
        if (ahead)
            return step + (uint64_t)__builtin_ctzll(ahead);
    }
    return queue->first_distant_step;
}

uint64_t event_queue_run(EventQueue *queue)
{
    for (uint64_t step; !queue->stopped && (step = next_occupied_step(queue)) != NO_STEP;) {
        if (G_UNLIKELY(step << queue->step_shift >= queue->pause_ps))
            return step << queue->step_shift;
        queue->step = step;
        queue->step_end_ps = (step + 1) << queue->step_shift;
        admit_distant(queue);
        size_t index = step % WHEEL_STEPS;
        WheelSlot *slot = &queue->slots[index];
        Event *event = g_steal_pointer(&slot->first);
        queue->occupied[index / 64] &= ~(UINT64_C(1) << index % 64);
        queue->now_ps = slot->earliest_ps;
        while (event && !queue->stopped) {
            Event *next = queue->next = event->next;
            /* Far enough ahead that an event may look into the two after it. */
            const char *third = next && next->next ? (const char *)next->next->next : NULL;
            for (int line = 0; third && line < PREFETCHED_LINES; line++)
                __builtin_prefetch(third + line * CORE_LINE_BYTES);
            event->run(event);
            event = next;
        }
    }
    return END_OF_TIME_PS;
}

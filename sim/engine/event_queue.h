/* The clock and its events: a timing wheel for the near future, and a sorted tree for the rest.
 *
 * Events keep their exact times, but those within one step of the wheel run in the order in which
 * they were scheduled, and `now_ps` is the earliest of their times. */
#pragma once

#include "sim/units.h"

#include <stddef.h>

/* About 53 days. Sums of a few times still fit in 64 bits. */
#define END_OF_TIME_PS (UINT64_C(1) << 62)

#define CONTAINER_OF(pointer, type, member)                                                        \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Embedded in whatever it wakes. It may be in the queue only once at a time. */
typedef struct Event {
    struct Event *next;
    uint64_t time_ps;
    void (*run)(struct Event *event);
} Event;

enum { WHEEL_STEPS = 1 << 14 };

typedef struct {
    Event *first, *last;
    uint64_t earliest_ps;
} WheelSlot;

typedef struct {
    uint64_t now_ps;
    uint64_t step_end_ps;
    uint64_t step;
    uint64_t pause_ps; /* steps from this time on wait for the next event_queue_run */
    unsigned step_shift;
    Event *next;       /* that will run after this one, if it is in the same step */
    uint64_t progress; /* events add to it whenever something that was waiting gets done */
    bool stopped;
    GError *error;
    GSequence *distant;
    uint64_t distant_serial;
    uint64_t first_distant_step;
    uint64_t occupied[WHEEL_STEPS / 64];
    WheelSlot slots[WHEEL_STEPS];
} EventQueue;

/* The step is rounded up to a power of two. */
EventQueue *event_queue_new(uint64_t step_ps);
void event_queue_free(EventQueue *queue);

/* Runs until stopped, empty or paused. Returns the time at which a paused queue will go on, and
 * otherwise END_OF_TIME_PS. */
uint64_t event_queue_run(EventQueue *queue);

/* Stops the run, and keeps the first cause in `error`. */
#define event_queue_fail(queue, code, ...)                                                         \
    ((queue)->stopped = true, sim_error_set(&(queue)->error, code, __VA_ARGS__))

void event_schedule_distant(EventQueue *queue, Event *event);

/* A time already past means as soon as possible. */
static inline void event_schedule(EventQueue *queue, Event *event, uint64_t time_ps)
{
    event->time_ps = time_ps = MAX(time_ps, queue->now_ps);
    event->next = NULL;
    uint64_t step = time_ps >> queue->step_shift;
    if (G_UNLIKELY(step - queue->step >= WHEEL_STEPS)) {
        event_schedule_distant(queue, event);
        return;
    }
    size_t index = step % WHEEL_STEPS;
    WheelSlot *slot = &queue->slots[index];
    /* The bit is in the simulating core's cache, where a slot that has long been empty is not. */
    if (queue->occupied[index / 64] >> index % 64 & 1) {
        slot->last->next = event;
        slot->earliest_ps = MIN(slot->earliest_ps, time_ps);
    } else {
        slot->first = event;
        slot->earliest_ps = time_ps;
        queue->occupied[index / 64] |= UINT64_C(1) << index % 64;
    }
    slot->last = event;
}

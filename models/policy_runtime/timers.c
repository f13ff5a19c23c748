#include "models/policy_runtime/timers.h"

typedef struct {
    Event event;
    Timers *timers;
    UmsimContext *context;
    uint64_t tag;
    GList link;
} Timer;

static void fire(Event *event)
{
    g_autofree Timer *timer = CONTAINER_OF(event, Timer, event);
    UmsimContext *context = timer->context;
    g_queue_unlink(&timer->timers->pending, &timer->link);
    watchdog_note_turn(context->world->watchdog);
    if (context->policy.on_timer)
        context->policy.on_timer(context, timer->tag);
}

void timers_set(Timers *timers, UmsimContext *context, uint64_t delay_ps, uint64_t tag)
{
    EventQueue *queue = context->world->machine->queue;
    Timer *timer = g_new(Timer, 1);
    *timer = (Timer){{.run = fire}, timers, context, tag, {.data = timer}};
    g_queue_push_tail_link(&timers->pending, &timer->link);
    event_schedule(queue, &timer->event, queue->now_ps + MIN(delay_ps, END_OF_TIME_PS));
}

void timers_clear(Timers *timers)
{
    while (timers->pending.head)
        g_free(g_queue_pop_head_link(&timers->pending)->data);
}

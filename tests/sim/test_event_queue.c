#include "sim/engine/event_queue.h"
#include "sim/random.h"
#include "tests/support/support.h"

enum { EVENTS = 5000, STEP_PS = 1024 };

typedef struct {
    Event event;
    GArray *order;
    uint64_t due_ps;
    unsigned serial;
} Probe;

static void note(Event *event)
{
    Probe *probe = CONTAINER_OF(event, Probe, event);
    ck_assert_uint_eq(event->time_ps, probe->due_ps);
    g_array_append_val(probe->order, probe->serial);
}

static int by_step_then_serial(const void *a, const void *b)
{
    const Probe *left = a, *right = b;
    if (left->due_ps / STEP_PS != right->due_ps / STEP_PS)
        return left->due_ps < right->due_ps ? -1 : 1;
    return left->serial < right->serial ? -1 : 1;
}

/* Times from within one step to far beyond the wheel, against a plain sort. */
START_TEST(events_run_by_step_and_then_in_order_of_scheduling)
{
    static Probe probes[EVENTS];
    g_autoptr(GArray) order = g_array_new(FALSE, FALSE, sizeof(unsigned));
    EventQueue *queue = event_queue_new(STEP_PS);
    Random random = {1};
    for (unsigned i = 0; i < EVENTS; i++) {
        uint64_t due_ps = random_below(&random, UINT64_C(1) << (8 + i % 32));
        probes[i] = (Probe){{.run = note}, order, due_ps, i};
        event_schedule(queue, &probes[i].event, due_ps);
    }
    event_queue_run(queue);
    qsort(probes, EVENTS, sizeof *probes, by_step_then_serial);
    ck_assert_uint_eq(order->len, EVENTS);
    for (unsigned i = 0; i < EVENTS; i++)
        ck_assert_uint_eq(g_array_index(order, unsigned, i), probes[i].serial);
    event_queue_free(queue);
}

START_TEST(the_clock_does_not_wrap)
{
    EventQueue *queue = event_queue_new(STEP_PS);
    event_schedule(queue, &(Event){0}, END_OF_TIME_PS);
    assert_contains(queue->error->message, "53 days");
    event_queue_free(queue);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, events_run_by_step_and_then_in_order_of_scheduling);
    tcase_add_test(tests, the_clock_does_not_wrap);
}

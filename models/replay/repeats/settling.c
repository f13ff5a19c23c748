#include "models/replay/repeats/settling.h"

#include <glib.h>
#include <math.h>

#define SETTLED_TOLERANCE 0.03

/* These shares of the footprint, and of the accesses, are too small to tell two rounds apart. */
#define NEGLIGIBLE_COPIES 0.002
#define NEGLIGIBLE_REMOTE_SHARE 0.001

/* Rounds that reach new memory faster than this leave a state that skipping them would not. */
#define FASTEST_GROWTH 0.005

/* A driver that keeps throttling a page will soon pin it, so that plateau must last longer. */
enum { WINDOW_FOR_THROTTLING = 4 };

RoundCost round_cost_mean(const RoundCost *rounds, size_t count)
{
    RoundCost mean = {.footprint_bytes = rounds[count - 1].footprint_bytes, .throttles = true};
    for (size_t i = 0; i < count; i++) {
        mean.throttles &= rounds[i].throttles;
        mean.time_ps += rounds[i].time_ps / (double)count;
        mean.copied_bytes += rounds[i].copied_bytes / (double)count;
        mean.remote_share += rounds[i].remote_share / (double)count;
    }
    return mean;
}

static bool is_near(double a, double b, double tolerance, double negligible)
{
    return fabs(a - b) <= tolerance * MAX(a, b) + negligible;
}

/* Bytes vary more than time does, so they get twice the room. */
bool round_costs_agree(const RoundCost *a, const RoundCost *b, double tolerance)
{
    return is_near(a->time_ps, b->time_ps, tolerance, 0) &&
           is_near(a->copied_bytes, b->copied_bytes, 2 * tolerance,
                   NEGLIGIBLE_COPIES * b->footprint_bytes) &&
           is_near(a->remote_share, b->remote_share, 2 * tolerance, NEGLIGIBLE_REMOTE_SHARE);
}

static bool windows_agree(const RoundCost *first, size_t window)
{
    RoundCost means[AGREEING_WINDOWS];
    for (size_t i = 0; i < AGREEING_WINDOWS; i++) {
        means[i] = round_cost_mean(first + i * window, window);
        for (size_t earlier = 0; earlier < i; earlier++)
            if (!round_costs_agree(&means[earlier], &means[i], SETTLED_TOLERANCE))
                return false;
    }
    if (window < WINDOW_FOR_THROTTLING && means[AGREEING_WINDOWS - 1].throttles)
        return false;
    size_t last = AGREEING_WINDOWS * window - 1;
    return first[last].footprint_bytes - first->footprint_bytes <=
           FASTEST_GROWTH * (double)last * first[last].footprint_bytes;
}

size_t settled_window(const RoundCost *rounds, size_t count, size_t narrowest)
{
    static const size_t widths[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, WIDEST_WINDOW};
    for (size_t i = 0; i < G_N_ELEMENTS(widths) && AGREEING_WINDOWS * widths[i] <= count; i++)
        if (widths[i] >= narrowest &&
            windows_agree(rounds + count - AGREEING_WINDOWS * widths[i], widths[i]))
            return widths[i];
    return 0;
}

double window_spread_ps(const RoundCost *rounds, size_t count, size_t window)
{
    double least_ps = INFINITY, most_ps = 0;
    for (size_t i = 1; i <= AGREEING_WINDOWS; i++) {
        double time_ps = round_cost_mean(rounds + count - i * window, window).time_ps;
        least_ps = MIN(least_ps, time_ps);
        most_ps = MAX(most_ps, time_ps);
    }
    return most_ps - least_ps;
}

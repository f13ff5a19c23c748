#include "models/replay/repeats/settling.h"

#include <glib.h>
#include <math.h>

#define SETTLED_TOLERANCE 0.03
#define CLOSE_TOLERANCE 0.005

/* These shares of the footprint, and of the accesses, are too small to tell two rounds apart. */
#define NEGLIGIBLE_COPIES 0.002
#define NEGLIGIBLE_REMOTE_SHARE 0.001

/* Rounds that reach new memory faster than this leave a state that skipping them would not. */
#define FASTEST_GROWTH 0.005

/* A driver that keeps throttling a page will soon pin it, so that plateau must last longer. */
enum { WINDOW_FOR_THROTTLING = 4 };

/* Costs that take long to settle are noisy or drift, and sooner or later a few agree by chance. So
 * the narrowest window grows by one for each so many rounds. */
enum { ROUNDS_PER_WIDTH = 12 };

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

bool round_costs_match(const RoundCost *a, const RoundCost *b)
{
    return round_costs_agree(a, b, CLOSE_TOLERANCE);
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
    return true;
}

/* Two windows that match round by round are as unlikely to do so by chance as three means are. */
static bool window_repeats(const RoundCost *first, size_t window)
{
    for (size_t i = 0; i < window; i++)
        if (!round_costs_match(first + i, first + window + i))
            return false;
    return window > 1;
}

static bool may_last(const RoundCost *first, Plateau plateau)
{
    const RoundCost *last = first + plateau.rounds - 1;
    if (plateau.window < WINDOW_FOR_THROTTLING &&
        round_cost_mean(last + 1 - plateau.window, plateau.window).throttles)
        return false;
    return last->footprint_bytes - first->footprint_bytes <=
           FASTEST_GROWTH * (double)(last - first) * last->footprint_bytes;
}

static double spread_ps(const RoundCost *first, Plateau plateau)
{
    double least_ps = INFINITY, most_ps = 0;
    for (size_t i = 0; i < plateau.rounds; i += plateau.window) {
        double time_ps = round_cost_mean(first + i, plateau.window).time_ps;
        least_ps = MIN(least_ps, time_ps);
        most_ps = MAX(most_ps, time_ps);
    }
    return most_ps - least_ps;
}

Plateau find_plateau(const RoundCost *rounds, size_t count, size_t narrowest, bool is_wary)
{
    static const size_t widths[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, WIDEST_WINDOW};
    narrowest = MAX(narrowest, MIN(count / ROUNDS_PER_WIDTH, WIDEST_WINDOW));
    const RoundCost *end = rounds + count;
    for (size_t i = 0; i < G_N_ELEMENTS(widths) && 2 * widths[i] <= count; i++) {
        size_t window = widths[i];
        Plateau plateau = {window, AGREEING_WINDOWS * window, 0};
        if (window < narrowest)
            continue;
        if (plateau.rounds > count || !windows_agree(end - plateau.rounds, window))
            plateau.rounds = !is_wary && window_repeats(end - 2 * window, window) ? 2 * window : 0;
        if (plateau.rounds && may_last(end - plateau.rounds, plateau)) {
            plateau.spread_ps = spread_ps(end - plateau.rounds, plateau);
            return plateau;
        }
    }
    return (Plateau){0};
}

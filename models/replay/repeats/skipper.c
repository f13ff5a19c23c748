#include "models/replay/repeats/skipper.h"

#include <math.h>

enum { FIRST_GAP = 8, GAP_GROWTH = 3, KEPT_TALLIES = AGREEING_WINDOWS * WIDEST_WINDOW + 1 };

/* Gaps grow this much after a probe that matches its level closely. */
enum { SURE_GAP_GROWTH = 8 };

/* Catching up after a gap may take this many rounds. */
enum { MOST_CATCHING_UP = 4 };

#define PROBE_TOLERANCE 0.04
#define SIZE_TOLERANCE 0.05

/* A round that takes this many times the mean has work that most rounds lack. */
#define SPIKE 1.5
enum { WIDENING = 4 };

/* A policy that counts remote accesses may be about to move their pages, and learns nothing in a
 * gap. So it gets wider windows, and while accesses are remote, this part of the loop or so many
 * rounds. */
enum { PATIENT_WINDOW = 3, PATIENT_DIVISOR = 16, MOST_PATIENT_ROUNDS = 64 };
#define NOTABLE_REMOTE_SHARE 0.01

/* The steady cost of one round, at some point of the loop. */
typedef struct {
    RoundCost cost;
    Tally *figures;
    double round; /* in the middle of those that it was taken from */
    size_t rounds;
    double spread_ps;
} Level;

struct Skipper {
    const Trace *trace;
    const Loop *loop;
    size_t narrowest;
    bool counts_accesses;
    bool overlaps; /* so that the rounds next to a gap, and the last, are not like the others */
    GArray *gaps;
    bool gap_is_open;
    /* These are since the last gap. There is a tally before each round, and one after the last. */
    GArray *costs;
    GQueue tallies;
    uint64_t next_round; /* to end */

    Level level;
    double slope_ps; /* by which a round has grown from one to the next */
    size_t window;
    bool is_steady, needs_catching_up;
    bool was_flat;   /* no round had a spike while the level was found */
    bool is_doubted; /* so the open gap needs a new level, and not just a probe */
    uint64_t next_gap, planned_gap;
};

Skipper *skipper_new(const Trace *trace, const Loop *loop, bool counts_accesses, GArray *gaps)
{
    Skipper *skipper = g_new(Skipper, 1);
    *skipper = (Skipper){.trace = trace,
                         .loop = loop,
                         .narrowest = counts_accesses ? PATIENT_WINDOW : 1,
                         .counts_accesses = counts_accesses,
                         .overlaps = !loop_is_serial(trace, loop),
                         .gaps = gaps,
                         .costs = g_array_new(FALSE, FALSE, sizeof(RoundCost))};
    return skipper;
}

static Gap *last_gap(const Skipper *skipper)
{
    return &g_array_index(skipper->gaps, Gap, skipper->gaps->len - 1);
}

static RoundCost mean_of_last(const Skipper *skipper, size_t rounds)
{
    return round_cost_mean(&g_array_index(skipper->costs, RoundCost, skipper->costs->len - rounds),
                           rounds);
}

static double middle_of_last(const Skipper *skipper, size_t rounds)
{
    return (double)skipper->next_round - ((double)rounds + 1) / 2;
}

static Level level_of_last(Skipper *skipper, size_t rounds, double spread_ps)
{
    GQueue *tallies = &skipper->tallies;
    Level level = {mean_of_last(skipper, rounds), tally_new(), middle_of_last(skipper, rounds),
                   rounds, spread_ps};
    tally_add(level.figures, g_queue_peek_tail(tallies), 1 / (double)rounds);
    tally_add(level.figures, g_queue_peek_nth(tallies, tallies->length - 1 - (guint)rounds),
              -1 / (double)rounds);
    return level;
}

/* What the earlier levels lead one to expect at a round. */
static RoundCost trend_at(const Skipper *skipper, double round)
{
    RoundCost cost = skipper->level.cost;
    cost.time_ps += skipper->slope_ps * (round - skipper->level.round);
    return cost;
}

/* A level with spikes has priced the work that comes only now and then. If the rounds after the gap
 * have caught up on that work too, it would count twice. So they are priced at the level instead.
 */
static void refund_catching_up(Skipper *skipper, const Level *after, Gap *gap)
{
    size_t rounds = MIN(skipper->costs->len - after->rounds, MOST_CATCHING_UP);
    if (skipper->was_flat || skipper->counts_accesses || !rounds ||
        skipper->tallies.length <= skipper->costs->len)
        return;
    RoundCost paid = round_cost_mean(&g_array_index(skipper->costs, RoundCost, 0), rounds);
    double refund_ps = (paid.time_ps - after->cost.time_ps) * (double)rounds / (double)gap->rounds;
    if (refund_ps <= 0 || refund_ps >= MIN(gap->first_round_ps, gap->last_round_ps))
        return;
    tally_add(gap->figures, after->figures, (double)rounds);
    tally_add(gap->figures, g_queue_peek_nth(&skipper->tallies, (guint)rounds), -1);
    tally_add(gap->figures, g_queue_peek_head(&skipper->tallies), +1);
    gap->first_round_ps -= refund_ps;
    gap->last_round_ps -= refund_ps;
}

/* A change that the trend did not foresee may have come anywhere in the gap. */
static void close_gap(Skipper *skipper, const Level *after)
{
    const Level *before = &skipper->level;
    Gap *gap = last_gap(skipper);
    double rounds = (double)gap->rounds, distance = after->round - before->round;
    double slope_ps = (after->cost.time_ps - before->cost.time_ps) / distance;
    double lead = (double)gap->first_round - before->round;
    double share_after = (lead + (rounds - 1) / 2) / distance;
    double surprise_ps = MIN(fabs(after->cost.time_ps - trend_at(skipper, after->round).time_ps),
                             fabs(after->cost.time_ps - before->cost.time_ps));
    tally_add(gap->figures, before->figures, rounds * (1 - share_after));
    tally_add(gap->figures, after->figures, rounds * share_after);
    gap->first_round_ps = before->cost.time_ps + slope_ps * lead;
    gap->last_round_ps = gap->first_round_ps + slope_ps * (rounds - 1);
    gap->uncertainty_ps = rounds * (surprise_ps + MAX(before->spread_ps, after->spread_ps)) / 2;
    refund_catching_up(skipper, after, gap);
    skipper->slope_ps = slope_ps;
    skipper->gap_is_open = false;
}

static void reach_level(Skipper *skipper, Level level)
{
    if (skipper->gap_is_open)
        close_gap(skipper, &level);
    g_clear_pointer(&skipper->level.figures, g_array_unref);
    skipper->level = level;
}

/* The first rounds after a gap may have to bring in what the skipped ones would have. */
static bool probe_is_due(const Skipper *skipper, uint64_t rounds_since_gap)
{
    return skipper->gap_is_open && !skipper->is_doubted &&
           rounds_since_gap >= skipper->window + skipper->overlaps &&
           rounds_since_gap <= skipper->window + MOST_CATCHING_UP;
}

static bool probe_agrees(const Skipper *skipper)
{
    RoundCost probe = mean_of_last(skipper, skipper->window);
    RoundCost trend = trend_at(skipper, middle_of_last(skipper, skipper->window));
    /* The first try is held to a closer match, since it includes any catching up. */
    double tolerance = PROBE_TOLERANCE / (skipper->costs->len == skipper->window ? 2 : 1);
    return round_costs_agree(&skipper->level.cost, &probe, tolerance) ||
           round_costs_agree(&trend, &probe, tolerance);
}

static bool has_spike(const Skipper *skipper, size_t rounds)
{
    bool any = false;
    for (size_t i = skipper->costs->len - rounds; i < skipper->costs->len; i++)
        any |= g_array_index(skipper->costs, RoundCost, i).time_ps >
               SPIKE * skipper->level.cost.time_ps;
    return any;
}

/* Some work comes only every few rounds, as when a KV cache reaches a new page. If the level was
 * found between two such rounds, the first round after a gap shows it by catching up. */
static void look_for_hidden_work(Skipper *skipper)
{
    if (!skipper->was_flat || skipper->overlaps || WIDENING * skipper->window > WIDEST_WINDOW ||
        !has_spike(skipper, 1))
        return;
    skipper->narrowest = WIDENING * skipper->window;
    skipper->is_doubted = true;
}

static void judge(Skipper *skipper)
{
    const RoundCost *costs = &g_array_index(skipper->costs, RoundCost, 0);
    size_t count = skipper->costs->len;
    if (skipper->gap_is_open && count == 1)
        look_for_hidden_work(skipper);
    skipper->is_steady = probe_is_due(skipper, count) && probe_agrees(skipper);
    if (skipper->is_steady) {
        skipper->needs_catching_up = count > skipper->window;
        Level probe = level_of_last(skipper, skipper->window, skipper->level.spread_ps);
        skipper->next_gap *=
            round_costs_match(&skipper->level.cost, &probe.cost) && !skipper->counts_accesses
                ? SURE_GAP_GROWTH
                : GAP_GROWTH;
        reach_level(skipper, probe);
        return;
    }
    Plateau plateau = find_plateau(costs, count, skipper->narrowest, skipper->counts_accesses);
    if (!plateau.rounds ||
        (skipper->counts_accesses && costs[count - 1].remote_share > NOTABLE_REMOTE_SHARE &&
         skipper->next_round < MIN(skipper->loop->rounds / PATIENT_DIVISOR, MOST_PATIENT_ROUNDS)))
        return;
    skipper->is_steady = skipper->needs_catching_up = true;
    skipper->window = plateau.window;
    skipper->next_gap = MAX(FIRST_GAP * plateau.window, skipper->next_gap / GAP_GROWTH);
    reach_level(skipper, level_of_last(skipper, plateau.rounds, plateau.spread_ps));
    skipper->was_flat = !has_spike(skipper, plateau.rounds);
    skipper->is_doubted = false;
}

static void forget_tallies(Skipper *skipper, guint kept)
{
    while (skipper->tallies.length > kept)
        g_array_unref(g_queue_pop_head(&skipper->tallies));
}

void skipper_resume(Skipper *skipper, Tally *now)
{
    if (skipper->gap_is_open) {
        tally_add(last_gap(skipper)->figures, g_queue_peek_tail(&skipper->tallies), +1);
        tally_add(last_gap(skipper)->figures, now, -1);
    }
    forget_tallies(skipper, 0);
    g_queue_push_tail(&skipper->tallies, now);
    g_array_set_size(skipper->costs, 0);
}

void skipper_end_round(Skipper *skipper, RoundCost cost, Tally *now)
{
    g_array_append_val(skipper->costs, cost);
    g_queue_push_tail(&skipper->tallies, now);
    forget_tallies(skipper, KEPT_TALLIES);
    skipper->next_round++;
    if (!skipper->planned_gap)
        judge(skipper);
}

static double size_of_rounds(const Skipper *skipper, uint64_t first, uint64_t count)
{
    double size = 0;
    for (uint64_t round = first; round < first + count; round++)
        size += loop_round_size(skipper->trace, skipper->loop, round);
    return size;
}

/* How many rounds from `first` on change their size slowly enough to be interpolated. */
static uint64_t smooth_rounds(const Skipper *skipper, uint64_t first, uint64_t most)
{
    uint64_t window = skipper->window, rounds = 0;
    for (double last = size_of_rounds(skipper, first - window, window); rounds < most;
         rounds += window) {
        double size = size_of_rounds(skipper, first + rounds, window);
        if (fabs(size - last) > SIZE_TOLERANCE * last)
            break;
        last = size;
    }
    return MIN(rounds, most);
}

/* A gap is a whole number of windows, and even, so that buffers which swap roles are in step. */
static uint64_t gap_at(const Skipper *skipper, uint64_t round)
{
    uint64_t probe = skipper->window + skipper->needs_catching_up + skipper->overlaps;
    uint64_t unit = skipper->window * (skipper->window % 2 ? 2 : 1);
    uint64_t left = loop_whole_rounds(skipper->loop) - round;
    uint64_t wanted = left < skipper->next_gap * 3 / 2 ? left : skipper->next_gap + probe;
    uint64_t smooth = smooth_rounds(skipper, round, MIN(wanted, left));
    return smooth > probe ? (smooth - probe) / unit * unit : 0;
}

bool skipper_plan_gap(Skipper *skipper, uint64_t round)
{
    skipper->planned_gap = skipper->is_steady ? gap_at(skipper, round) : 0;
    return skipper->planned_gap;
}

uint64_t skipper_open_gap(Skipper *skipper, uint64_t round, guint marks_so_far)
{
    Gap gap = {.first_round = round,
               .rounds = skipper->planned_gap,
               .figures = tally_new(),
               .marks_before = marks_so_far};
    skipper->planned_gap = 0;
    g_array_append_val(skipper->gaps, gap);
    skipper->gap_is_open = true;
    skipper->is_steady = false;
    skipper->next_round += gap.rounds;
    return gap.rounds;
}

void skipper_free(Skipper *skipper)
{
    size_t count = MIN(skipper->costs->len, KEPT_TALLIES - 1), window = skipper->window;
    /* The loop ended before a probe agreed. The earlier half of the rounds may have caught up. */
    if (skipper->gap_is_open && count)
        reach_level(skipper, level_of_last(
                                 skipper, MIN(count, MAX(window, count / 2 / window * window)), 0));
    forget_tallies(skipper, 0);
    g_clear_pointer(&skipper->level.figures, g_array_unref);
    g_array_unref(skipper->costs);
    g_free(skipper);
}

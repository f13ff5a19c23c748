#include "traces/rounds.h"

#include "sim/random.h"

enum { SAMPLED_ROUNDS = 384, SAMPLED_LAUNCHES = 3, SAMPLED_OPS = 64, BLOCK_SHIFT = 21 };

typedef struct {
    const Trace *trace;
    uint32_t *signatures; /* of each item */
    GArray *loops;
} Finder;

typedef struct {
    size_t first, end;
} Span;

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return random_next(&(Random){hash ^ value});
}

/* Events, marks and allocations are often numbered, so their names are left out. */
static uint32_t signature_of(const TraceItem *item)
{
    uint64_t hash =
        mix(mix(item->kind, item->stream), (uint64_t)item->gpu * 64 + (uint64_t)item->place);
    if (item->kind == ITEM_KERNEL)
        hash = mix(mix(hash, g_str_hash(item->name)), launch_warps_per_cta(&item->launch));
    else if (item->kind == ITEM_HOST)
        hash = mix(hash, item->host.writes);
    return (uint32_t)hash;
}

/* The longest stretch that has this period, and holds both `item` and the one a period later. */
static Span extend(const uint32_t *signatures, Span within, size_t item, size_t period)
{
    Span span = {item, item + period};
    while (span.end < within.end && signatures[span.end] == signatures[span.end - period])
        span.end++;
    while (span.first > within.first &&
           signatures[span.first - 1] == signatures[span.first - 1 + period])
        span.first--;
    return span;
}

/* A period that stays inside the best stretch so far cannot give a longer one. */
static Loop longest_loop_through(const uint32_t *signatures, Span within, size_t item)
{
    Loop best = {.first_item = item, .end_item = item};
    for (size_t period = 1; period <= (within.end - within.first) / 2; period++)
        for (int looks_back = 0; looks_back < 2; looks_back++) {
            size_t other = looks_back ? item - period : item + period;
            if (other < within.first || other >= within.end ||
                (other >= best.first_item && other < best.end_item) ||
                signatures[other] != signatures[item])
                continue;
            Span span = extend(signatures, within, MIN(item, other), period);
            if (span.end - span.first >= MAX(2 * period, best.end_item - best.first_item + 1))
                best = (Loop){span.first, span.end, period, 0, 0};
        }
    return best;
}

static uint64_t count_launches(const Trace *trace, size_t first, size_t end)
{
    uint64_t launches = 0;
    for (size_t i = first; i < end; i++)
        launches += trace_at(trace, i)->kind == ITEM_KERNEL;
    return launches;
}

static void count_rounds(const Trace *trace, Loop *loop)
{
    loop->launches_per_round = count_launches(trace, loop->first_item, loop_item_of_round(loop, 1));
    loop->rounds =
        loop->launches_per_round
            ? count_launches(trace, loop->first_item, loop->end_item) / loop->launches_per_round
            : 0;
    loop->end_item = loop_item_of_round(loop, loop->rounds);
}

/* A hash of the set of blocks that the first warp begins with. It ignores order and direction, so
 * that two buffers which swap roles give the same. Damage is left for the replay to report. */
static uint64_t place_of(const KernelBody *body)
{
    BodyReader *reader = body->open(body);
    uint64_t first_cta = reader->find_cta(reader, 0), place = 0;
    if (first_cta != NO_CTA) {
        CtaReader *cta = reader->open_cta(reader, first_cta);
        OpSpan ops = {0};
        bool has_more = cta->warps > 0;
        for (unsigned seen = 0; seen < SAMPLED_OPS && (ops.next != ops.end || has_more); seen++) {
            if (ops.next == ops.end)
                has_more = cta->next_ops(cta, 0, &ops);
            const TraceOp *op = ops.next == ops.end ? NULL : ops.next++;
            if (op && op_is_access(op))
                place |= UINT64_C(1)
                         << mix(0, (op->has_runs ? op->runs->start : op->address) >> BLOCK_SHIFT) %
                                64;
        }
        cta->close(cta);
    }
    body_reader_finish(reader, NULL);
    return place;
}

static const KernelBody *body_in_round(const Trace *trace, const Loop *loop, uint64_t round,
                                       uint64_t launch)
{
    const TraceItem *item = trace_at(trace, loop_item_of_round(loop, round));
    while (item->kind != ITEM_KERNEL || launch--)
        item++;
    return item->launch.body;
}

/* A model's layers launch the same kernels on different weights. The true round is the fewest of
 * them after which the addresses come back. */
static uint64_t rounds_until_addresses_recur(const Trace *trace, const Loop *loop)
{
    uint64_t rounds = MIN(loop->rounds, SAMPLED_ROUNDS);
    uint64_t launches = MIN(loop->launches_per_round, SAMPLED_LAUNCHES);
    g_autofree uint64_t *places = g_new0(uint64_t, rounds * launches);
    uint64_t best = 1;
    double best_share = 0;
    const double clear_gain = 0.2;
    for (uint64_t step = 1, known = 0; step <= rounds / 2 && best_share + clear_gain <= 1; step++) {
        uint64_t compared = MIN(rounds - step, MAX(step, 4)) * launches, same = 0;
        for (; known < compared + step * launches; known++)
            places[known] =
                place_of(body_in_round(trace, loop, known / launches,
                                       known % launches * loop->launches_per_round / launches));
        for (uint64_t i = 0; i < compared; i++)
            same += places[i] == places[i + step * launches];
        double share = (double)same / (double)compared;
        if (step == 1 || share >= best_share + clear_gain) {
            best = step;
            best_share = share;
        }
    }
    return best;
}

double loop_round_size(const Trace *trace, const Loop *loop, uint64_t round)
{
    double size = 0;
    for (size_t i = loop_item_of_round(loop, round); i < loop_item_of_round(loop, round + 1); i++) {
        const TraceItem *item = trace_at(trace, i);
        if (item->kind == ITEM_KERNEL)
            size += (double)MAX(item->launch.body->counts.accesses, item->launch.body->counts.ctas);
    }
    return size;
}

bool loop_is_serial(const Trace *trace, const Loop *loop)
{
    const TraceItem *first = trace_at(trace, loop->first_item);
    for (const TraceItem *item = first; item < first + loop->items_per_round; item++)
        if (item->stream != first->stream || item->gpu != first->gpu || item->kind == ITEM_IDLE ||
            item->kind == ITEM_ALLOC || item->kind == ITEM_ADVISE)
            return false;
    return true;
}

/* A prompt's pass launches what a token's does, at many times the size. */
static void drop_outsized_first_round(const Trace *trace, Loop *loop)
{
    if (loop->rounds > 2 && loop_round_size(trace, loop, 0) > 2 * loop_round_size(trace, loop, 1)) {
        loop->first_item += loop->items_per_round;
        loop->rounds--;
    }
}

static void add_loop(const Finder *finder, Loop loop)
{
    count_rounds(finder->trace, &loop);
    if (loop.rounds >= 4) {
        loop.items_per_round *= rounds_until_addresses_recur(finder->trace, &loop);
        count_rounds(finder->trace, &loop);
    }
    drop_outsized_first_round(finder->trace, &loop);
    if (loop.rounds >= 2)
        g_array_append_val(finder->loops, loop);
}

/* Each side is at most half, so the recursion is shallow. */
static void search(const Finder *finder, Span within)
{
    if (within.end - within.first < 2)
        return;
    size_t middle = within.first + (within.end - within.first) / 2;
    Loop loop = longest_loop_through(finder->signatures, within, middle);
    search(finder, (Span){within.first, loop.first_item});
    if (loop.items_per_round)
        add_loop(finder, loop);
    search(finder, (Span){MAX(loop.end_item, middle + 1), within.end});
}

GArray *trace_find_loops(const Trace *trace, size_t first_item)
{
    g_autofree uint32_t *signatures = g_new(uint32_t, trace->items->len);
    for (size_t i = first_item; i < trace->items->len; i++)
        signatures[i] = signature_of(trace_at(trace, i));
    Finder finder = {trace, signatures, g_array_new(FALSE, FALSE, sizeof(Loop))};
    if (first_item < trace->items->len)
        search(&finder, (Span){first_item, trace->items->len});
    return finder.loops;
}

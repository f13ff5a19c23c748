#include "models/hardware/summary/summariser.h"

#include "models/hardware/pacing.h"
#include "models/hardware/sm/bundle.h"
#include "models/hardware/summary/turn.h"

enum { RUNNING, AT_BARRIER, AT_GRID_BARRIER, ENDED, STATES };
enum { MOST_TURNS_PER_STEP = 256, WIDEST_BUNDLE = 32 };

/* A step may grow by this fraction of its first turn's pages, as rows cross into new ones. */
enum { GROWTH_DIVISOR = 8 };

typedef struct {
    CtaReader *reader;
    Cache *l1;
    Warp *warps;
    uint32_t in_state[STATES]; /* warps */
} OpenCta;

/* What one turn adds to a step, besides its touches. */
typedef struct {
    uint64_t items, others; /* all that take the SM; and those of them that are no accesses */
    uint64_t serial_ns, overlapped_ns;
    uint32_t warps, ctas, missing_warps[2];
    bool has_barrier;
} TurnTotals;

typedef struct {
    const SummaryShape *shape;
    bool is_regular;
    SummaryWriter *writer;
    CacheShape l1_shape;
    Cache *l1s; /* one for each SM, made when it is first used */
    Warp *warps;
    OpenCta ctas[MOST_CTAS_PER_GROUP];
    uint32_t cta_count;
    uint64_t group;
    Turn turn;
    TurnTotals totals;
    TouchTable touches; /* of the step */
    VisitLog log;       /* of its first turn */
    VisitMerger merger;
    uint64_t most_pages;
    Step *step;
} Summariser;

static void read_ops(const OpenCta *cta, Warp *warp)
{
    warp->has_more_ops =
        cta->reader->next_ops(cta->reader, (uint32_t)(warp - cta->warps), &warp->ops);
    warp->width = 1;
    warp->state = RUNNING;
}

static bool fetch_ops(const OpenCta *cta, Warp *warp)
{
    unsigned width = warp->width;
    for (unsigned i = 0; i < width; i++)
        read_ops(cta, warp + i);
    if (width > 1 && bundle_width(warp, width) == width)
        warp->width = (uint8_t)width;
    return warp->ops.next != warp->ops.end;
}

/* How far one warp has come in the turn. */
typedef struct {
    unsigned strand, loads, stores;
    uint32_t last_pc;
    bool has_waited, has_atomic;
    uint64_t serial_ns, overlapped_ns;
} Stride;

/* These are the points at which the detailed engine's warps wait for their loads. */
static bool belongs_to_next_turn(const SummaryShape *shape, const Stride *stride, const TraceOp *op)
{
    bool repeats = paced_load_repeats_loop((uint32_t)op->pc, stride->last_pc);
    if (op->kind == OP_READ)
        return stride->has_waited || stride->loads == shape->loads_in_flight ||
               (shape->is_paced && stride->loads && repeats);
    return stride->has_atomic || stride->stores == shape->loads_in_flight ||
           (stride->stores && repeats);
}

/* Returns the warp's state at the end of its turn. */
static uint8_t take_ops(Summariser *summariser, const OpenCta *cta, Warp *warp, Stride *stride)
{
    for (; warp->ops.next != warp->ops.end || (warp->has_more_ops && fetch_ops(cta, warp));
         warp->ops.next++) {
        const TraceOp *op = warp->ops.next;
        if (op_is_access(op)) {
            if (belongs_to_next_turn(summariser->shape, stride, op))
                return RUNNING;
            turn_add_access(&summariser->turn, op, warp->width,
                            stride->strand * MOST_ACCESSES +
                                MIN(stride->loads + stride->stores, MOST_ACCESSES - 1));
            summariser->totals.items += warp->width;
            stride->last_pc = (uint32_t)op->pc;
            stride->loads += op->kind == OP_READ;
            stride->stores += op->kind != OP_READ;
            stride->has_waited |= op->kind != OP_READ;
            stride->has_atomic |= op->kind == OP_ATOMIC;
        } else if (op->kind == OP_COMPUTE) {
            bool overlaps = stride->loads && !stride->has_waited;
            stride->serial_ns += overlaps ? 0 : op->compute_ns;
            stride->overlapped_ns += overlaps ? op->compute_ns : 0;
        } else if (op->kind == OP_WAIT) {
            stride->has_waited |= stride->loads != 0;
        } else {
            warp->ops.next++;
            return op->kind == OP_BAR ? AT_BARRIER : AT_GRID_BARRIER;
        }
    }
    return ENDED;
}

static void run_warp(Summariser *summariser, OpenCta *cta, Warp *warp, unsigned strand)
{
    TurnTotals *totals = &summariser->totals;
    Stride stride = {.strand = strand};
    summariser->turn.missed_l1 = 0;
    warp->state = take_ops(summariser, cta, warp, &stride);
    cta->in_state[RUNNING] -= warp->width;
    cta->in_state[warp->state] += warp->width;
    totals->others += warp->state == AT_BARRIER || warp->state == ENDED ? warp->width : 0;
    totals->has_barrier |= warp->state == AT_BARRIER;
    totals->serial_ns = MAX(totals->serial_ns, stride.serial_ns);
    totals->overlapped_ns = MAX(totals->overlapped_ns, stride.overlapped_ns);
    totals->warps += stride.loads || stride.stores ? warp->width : 0;
    for (int paired = 0; paired < 2; paired++)
        totals->missing_warps[paired] += summariser->turn.missed_l1 >> paired & 1 ? warp->width : 0;
}

static void wake(OpenCta *cta, uint8_t state)
{
    for (Warp *warp = cta->warps; warp < cta->warps + cta->reader->warps; warp += warp->width)
        warp->state = warp->state == state ? RUNNING : warp->state;
    cta->in_state[RUNNING] += cta->in_state[state];
    cta->in_state[state] = 0;
}

static void run_cta(Summariser *summariser, OpenCta *cta)
{
    summariser->totals.ctas++;
    summariser->turn.cta = (uint32_t)(cta - summariser->ctas);
    summariser->turn.l1 = *cta->l1;
    unsigned strand = 0;
    for (Warp *warp = cta->warps; warp < cta->warps + cta->reader->warps; warp += warp->width) {
        if (warp->state == RUNNING)
            run_warp(summariser, cta, warp, strand);
        strand = MIN(strand + 1, MOST_STRANDS - 1);
    }
    if (!cta->in_state[RUNNING] && !cta->in_state[AT_GRID_BARRIER] && cta->in_state[AT_BARRIER])
        wake(cta, AT_BARRIER);
}

static void write_step(Summariser *summariser)
{
    Step *step =
        summary_writer_begin_step(summariser->writer, summariser->group, summariser->touches.count);
    *step = *summariser->step;
    step->turns = MAX(step->turns, 1);
    step->ctas = (uint16_t)summariser->cta_count;
    touch_table_finish(&summariser->touches, step);
    VisitLog *log = &summariser->log;
    for (LoggedVisit *visit = log->visits; visit < log->visits + log->count; visit++)
        visit->touch = summariser->touches.drafts[visit->touch].position;
    summary_writer_end_step(summariser->writer, step,
                            merge_visits(&summariser->merger, log, step->touch_count));
    log->count = 0;
    *summariser->step = (Step){0};
    summariser->touches.count = 0;
}

static bool turn_continues_step(Summariser *summariser)
{
    const TouchTable *step = &summariser->touches, *turn = &summariser->turn.table;
    uint64_t pages = touch_table_count_pages(step);
    if (summariser->step->turns == 1)
        summariser->most_pages = pages + pages / GROWTH_DIVISOR;
    return summariser->step->turns < MOST_TURNS_PER_STEP &&
           touch_table_nearly_covers(step, turn, summariser->most_pages - pages) &&
           2 * touch_table_count_pages(turn) >= pages;
}

static void add_touches_to_step(Summariser *summariser)
{
    const TurnTotals *totals = &summariser->totals;
    Step *step = summariser->step;
    /* At a barrier, all of a CTA's warps wait for the one that missed. */
    uint32_t waiters = totals->has_barrier ? totals->ctas : totals->warps;
    if (step->turns && !turn_continues_step(summariser))
        write_step(summariser);
    if (step->turns++) {
        touch_table_merge(&summariser->touches, &summariser->turn.table);
    } else {
        TouchTable empty = summariser->touches;
        summariser->touches = summariser->turn.table;
        summariser->turn.table = empty;
        VisitLog empty_log = summariser->log;
        summariser->log = summariser->turn.log;
        summariser->turn.log = empty_log;
        step->warps = totals->warps;
        step->waiters = waiters;
    }
    summariser->turn.table.count = summariser->turn.log.count = 0;
    for (int paired = 0; paired < 2; paired++)
        step->missing_turns[paired] +=
            WHOLE_TURN * MIN(totals->missing_warps[paired], waiters) / MAX(waiters, 1);
}

static uint32_t warps_in_state(const Summariser *summariser, uint8_t state)
{
    uint32_t warps = 0;
    for (uint32_t i = 0; i < summariser->cta_count; i++)
        warps += summariser->ctas[i].in_state[state];
    return warps;
}

static void run_turn(Summariser *summariser)
{
    TurnTotals *totals = &summariser->totals;
    Step *step = summariser->step;
    *totals = (TurnTotals){0};
    summariser->turn.lines = 0;
    for (OpenCta *cta = summariser->ctas; cta < summariser->ctas + summariser->cta_count; cta++)
        if (cta->in_state[RUNNING])
            run_cta(summariser, cta);
    if (summariser->turn.table.count)
        add_touches_to_step(summariser);
    bool is_paced = summariser->shape->is_paced;
    step->issue_turns += totals->others + (is_paced ? totals->items : summariser->turn.lines);
    step->serial_ns += is_paced ? 0 : totals->serial_ns;
    step->overlapped_ns += is_paced ? 0 : totals->overlapped_ns;
}

static void run_group(Summariser *summariser)
{
    for (;;) {
        while (warps_in_state(summariser, RUNNING))
            run_turn(summariser);
        bool is_last = !warps_in_state(summariser, AT_GRID_BARRIER);
        summariser->step->is_last = is_last;
        summariser->step->ends_at_grid_barrier = !is_last;
        write_step(summariser);
        if (is_last)
            return;
        for (uint32_t i = 0; i < summariser->cta_count; i++) {
            wake(&summariser->ctas[i], AT_GRID_BARRIER);
            wake(&summariser->ctas[i], AT_BARRIER);
        }
    }
}

static void open_warps(const Summariser *summariser, OpenCta *cta)
{
    unsigned count = cta->reader->warps;
    bool bundles = summariser->shape->bundles_warps;
    cta->in_state[RUNNING] = count;
    if (count)
        read_ops(cta, cta->warps);
    if (count > 1)
        read_ops(cta, cta->warps + count - 1);
    if (bundles && summariser->is_regular && count && count <= WIDEST_BUNDLE &&
        bundle_is_whole(cta->warps, count)) {
        cta->warps->width = (uint8_t)count;
        return;
    }
    for (unsigned i = 1; i + 1 < count; i++)
        read_ops(cta, cta->warps + i);
    for (unsigned i = 0; bundles && i < count; i += cta->warps[i].width)
        cta->warps[i].width = (uint8_t)bundle_width(cta->warps + i, MIN(count - i, WIDEST_BUNDLE));
}

/* Neighbouring CTAs run on different SMs, so they do not share an L1. */
static Cache *l1_of(const Summariser *summariser, uint64_t cta)
{
    const SummaryShape *shape = summariser->shape;
    Cache *l1 = &summariser->l1s[(cta + hash_quick(cta / shape->sms)) % shape->sms];
    if (!l1->sets)
        *l1 = cache_new(summariser->l1_shape);
    return l1;
}

/* Returns the first CTA of the next group. */
static uint64_t summarise_group(Summariser *summariser, BodyReader *reader, uint64_t index)
{
    const SummaryShape *shape = summariser->shape;
    summariser->group = index / shape->ctas_per_group;
    summariser->cta_count = 0;
    for (; index < (summariser->group + 1) * shape->ctas_per_group;
         index = reader->find_cta(reader, index + 1)) {
        uint32_t place = summariser->cta_count++;
        summariser->ctas[place] =
            (OpenCta){.reader = reader->open_cta(reader, index),
                      .l1 = l1_of(summariser, index),
                      .warps = summariser->warps + place * shape->warps_per_cta};
        open_warps(summariser, &summariser->ctas[place]);
    }
    run_group(summariser);
    for (uint32_t i = 0; i < summariser->cta_count; i++)
        summariser->ctas[i].reader->close(summariser->ctas[i].reader);
    return index;
}

Summary *summarise(const KernelBody *body, const SummaryShape *shape, GError **error)
{
    g_autofree Warp *warps = g_new0(Warp, shape->ctas_per_group * shape->warps_per_cta);
    g_autofree Cache *l1s = g_new0(Cache, shape->sms);
    g_autofree Step *step = g_new0(Step, 1);
    Summariser summariser = {.shape = shape,
                             .is_regular = body->is_regular,
                             .writer = summary_writer_new(shape),
                             .l1_shape = cache_shape(shape->l1_bytes_per_cta),
                             .l1s = l1s,
                             .warps = warps,
                             .turn.table = touch_table_new(),
                             .touches = touch_table_new(),
                             .step = step};
    BodyReader *reader = body->open(body);
    for (uint64_t cta = reader->find_cta(reader, 0); cta != NO_CTA;)
        cta = summarise_group(&summariser, reader, cta);
    for (uint64_t i = 0; i < shape->sms; i++)
        g_free(l1s[i].sets);
    touch_table_clear(&summariser.turn.table);
    touch_table_clear(&summariser.touches);
    g_free(summariser.turn.log.visits);
    g_free(summariser.log.visits);
    visit_merger_clear(&summariser.merger);
    Summary *summary = summary_writer_finish(summariser.writer, error);
    if (!body_reader_finish(reader, error))
        g_clear_pointer(&summary, summary_free);
    return summary;
}

#include "models/hardware/summary/turn.h"

#include "models/hardware/memory/lines.h"

enum { LINE_SHIFT = 7, ATOMIC_UNIT_SHIFT = 9 };

/* An access, and what it has asked for so far in the span that it has come to. */
typedef struct {
    Turn *turn;
    OpKind kind;
    unsigned number, flags;
    uint32_t uncounted; /* accesses, which go to the first span */
    DraftTouch *draft;
    LoggedVisit *known; /* the same access of another CTA, if that was in this span */
    uint64_t pages;
    uint32_t lines;
} Access;

ALWAYS_INLINE unsigned with_partners(unsigned sectors)
{
    unsigned pairs = (sectors | sectors >> 1) & 0x5;
    return pairs * 3;
}

/* Adds the sectors to the line, and returns those that it had. */
ALWAYS_INLINE unsigned fill_l1(Cache *l1, uint64_t line, unsigned sectors)
{
    const uint32_t *newest = l1->sets[cache_set_index(l1, line)].ways;
    unsigned displaced = 0, missing = cache_access_ways(l1, line, sectors, &displaced, CACHE_WAYS);
    return *newest & ALL_SECTORS & ~missing;
}

/* Counts lines that are asked for these sectors, and lack some. */
ALWAYS_INLINE void count_misses(const Access *access, unsigned sectors, unsigned had,
                                uint32_t lines)
{
    Touch *touch = &access->draft->touch;
    unsigned pairs = with_partners(sectors) & ~with_partners(had);
    touch->lines.requests += lines;
    touch->lines.sectors += lines * sector_count(sectors & ~had);
    touch->paired.requests += pairs ? lines : 0;
    touch->paired.sectors += lines * sector_count(pairs);
    access->turn->missed_l1 |= pairs ? MISSED_SECTOR | MISSED_PAIR : MISSED_SECTOR;
}

ALWAYS_INLINE void load_through_l1(const Access *access, uint64_t start, uint64_t end)
{
    Cache l1 = access->turn->l1;
    LineCursor at = first_line(start, end - start, 0);
    do {
        unsigned had = l1.ways ? fill_l1(&l1, at.line, at.sectors) : 0;
        if (at.sectors & ~had)
            count_misses(access, at.sectors, had, 1);
    } while ((at = next_line(at)).sectors_left);
}

/* A long load is taken to stream, since looking up each line would cost as much as a replay. */
ALWAYS_INLINE void add_traffic(const Access *access, DraftTouch *draft, uint64_t start,
                               uint64_t end)
{
    Touch *touch = &draft->touch;
    if (access->kind == OP_READ && end - start <= LONGEST_CURSOR_BYTES) {
        load_through_l1(access, start, end);
        return;
    }
    uint32_t lines = (uint32_t)units_in_range(start, end, LINE_BYTES);
    touch->lines.requests += lines;
    touch->lines.sectors += (uint32_t)units_in_range(start, end, SECTOR_BYTES);
    if (access->kind == OP_READ) {
        touch->paired.requests += lines;
        touch->paired.sectors +=
            2 * (uint32_t)units_in_range(start, end, 2 * (uint64_t)SECTOR_BYTES);
        access->turn->missed_l1 = MISSED_SECTOR | MISSED_PAIR;
        return;
    }
    unsigned shift = access->kind == OP_WRITE ? LINE_SHIFT : ATOMIC_UNIT_SHIFT;
    uint64_t units = ((end - 1) >> shift) - (start >> shift) + 1, first = (start >> shift) % 64;
    uint64_t bits = units >= 64 ? UINT64_MAX : (UINT64_C(1) << units) - 1;
    draft->place_bits |= bits << first | bits >> (64 - first) % 64;
}

ALWAYS_INLINE void enter_span(Access *access, uint64_t start, uint64_t end)
{
    Turn *turn = access->turn;
    uint64_t key = touch_key(start, access->kind);
    uint32_t latest = turn->latest_visits[access->number];
    LoggedVisit *known = latest < turn->log.count ? &turn->log.visits[latest] : NULL;
    bool is_known =
        known && known->access == access->number && turn->table.drafts[known->touch].key == key;
    DraftTouch *draft =
        is_known ? &turn->table.drafts[known->touch] : touch_table_at(&turn->table, key);
    if (!draft->touch.pages) {
        draft->touch.address = start;
        draft->touch.kind = (uint8_t)access->kind;
        draft->touch.splits_sectors = access->kind == OP_WRITE && end - start < SECTOR_BYTES;
    }
    draft->touch.accesses += access->uncounted;
    access->draft = draft;
    access->known = is_known ? known : NULL;
    access->pages = access->lines = access->uncounted = 0;
}

ALWAYS_INLINE void leave_span(const Access *access)
{
    Turn *turn = access->turn;
    DraftTouch *draft = access->draft;
    uint64_t asked = draft->cta == turn->cta ? draft->cta_pages : 0;
    draft->cta = turn->cta;
    draft->cta_pages = asked | access->pages;
    draft->touch.pages |= access->pages;
    uint32_t pages = count_pages(access->pages);
    LoggedVisit visit = {access->pages,
                         0,
                         pages,
                         (uint16_t)access->number,
                         mean_for_a_page(access->lines, pages),
                         (uint8_t)(access->flags | (asked & access->pages ? VISIT_RETURNS : 0))};
    if (access->known) {
        logged_visit_add(access->known, visit);
        return;
    }
    visit.touch = (uint32_t)(draft - turn->table.drafts);
    turn->latest_visits[access->number] = turn->log.count;
    visit_log_append(&turn->log, visit);
}

/* The range must lie in the span that the access has entered. */
ALWAYS_INLINE void add_in_span(Access *access, uint64_t start, uint64_t end)
{
    access->pages |= pages_of_range(start, end);
    access->lines += (uint32_t)divide_up(end - start, LINE_BYTES);
    add_traffic(access, access->draft, start, end);
}

ALWAYS_INLINE void add_range(Access *access, uint64_t start, uint64_t end)
{
    do {
        uint64_t stop = MIN(end, span_of(start) + SPAN_BYTES);
        if (!access->draft || access->draft->key != touch_key(start, access->kind)) {
            if (access->draft)
                leave_span(access);
            enter_span(access, start, stop);
        }
        add_in_span(access, start, stop);
        start = stop;
    } while (G_UNLIKELY(start < end));
}

/* Pieces of one shape, each within a line of its own, are the bulk of strided accesses. */
static bool has_lone_lines(const TraceRun *run)
{
    return run->count > 1 && run->stride >= 2 * LINE_BYTES && run->stride % LINE_BYTES == 0 &&
           run->start % LINE_BYTES + run->bytes <= LINE_BYTES;
}

/* Returns the address of the run's first piece past the span. */
ALWAYS_INLINE uint64_t add_lone_lines(Access *access, const TraceRun *run, uint64_t address,
                                      uint64_t end)
{
    Cache l1 = access->turn->l1;
    unsigned sectors = first_line(address, run->bytes, 0).sectors;
    uint64_t pages = 0, places = 0, stride = (uint64_t)run->stride;
    uint32_t count = 0, missed = 0;
    for (end = MIN(end, span_of(address) + SPAN_BYTES); address < end; address += stride, count++) {
        pages |= UINT64_C(1) << page_in_span(address);
        if (access->kind == OP_WRITE) {
            places |= UINT64_C(1) << address / LINE_BYTES % 64;
            continue;
        }
        unsigned had = l1.ways ? fill_l1(&l1, address / LINE_BYTES, sectors) : 0;
        if (!had)
            missed++;
        else if (sectors & ~had)
            count_misses(access, sectors, had, 1);
    }
    access->pages |= pages;
    access->lines += count;
    if (access->kind == OP_WRITE) {
        access->draft->place_bits |= places;
        access->draft->touch.lines.requests += count;
        access->draft->touch.lines.sectors += count * sector_count(sectors);
    } else if (missed) {
        count_misses(access, sectors, 0, missed);
    }
    return address;
}

ALWAYS_INLINE void add_strided_access(Access access, const TraceRun *run)
{
    access.turn->lines += run->count;
    for (uint64_t at = run->start, end = run_piece_start(run, run->count); at < end;) {
        enter_span(&access, at, at + run->bytes);
        at = add_lone_lines(&access, run, at, end);
        leave_span(&access);
    }
}

/* Pieces in the same or adjoining sectors travel together, but atomics take a turn for each. */
ALWAYS_INLINE void add_runs(Access *access, const TraceRun *runs, const TraceRun *end)
{
    uint64_t start = runs->start, stop = start, sectors = 0;
    for (const TraceRun *run = runs; run < end; run++) {
        access->turn->lines +=
            run->count * units_in_range(run->start, run->start + run->bytes, LINE_BYTES);
        for (uint32_t piece = 0; piece < run->count; piece++) {
            uint64_t address = run_piece_start(run, piece);
            if (address < start || address / SECTOR_BYTES > divide_up(stop, SECTOR_BYTES)) {
                add_range(access, start, stop);
                if (access->kind == OP_ATOMIC)
                    access->draft->touch.atomic_turns += (uint32_t)sectors;
                start = stop = address;
                sectors = 0;
            }
            stop = MAX(stop, address + run->bytes);
            sectors += units_in_range(address, address + run->bytes, SECTOR_BYTES);
        }
    }
    add_range(access, start, stop);
    if (access->kind == OP_ATOMIC)
        access->draft->touch.atomic_turns += (uint32_t)sectors;
}

ALWAYS_INLINE void add_access(Access access, const TraceOp *op)
{
    if (op->has_runs) {
        access.flags = VISIT_IS_SCATTERED;
        add_runs(&access, op->runs, op->runs + op->size);
    } else {
        uint64_t end = op->address + (uint64_t)op->size * access.uncounted;
        access.turn->lines += units_in_range(op->address, end, LINE_BYTES);
        add_range(&access, op->address, end);
        if (access.kind == OP_ATOMIC)
            access.draft->touch.atomic_turns +=
                (uint32_t)units_in_range(op->address, end, SECTOR_BYTES);
    }
    leave_span(&access);
}

__attribute__((noinline)) static void add_any_access(Turn *turn, const TraceOp *op, unsigned width,
                                                     unsigned number)
{
    bool is_strided = op->has_runs && op->size == 1 && has_lone_lines(op->runs);
    if (is_strided && op->kind == OP_READ)
        add_strided_access((Access){turn, OP_READ, number, VISIT_IS_SCATTERED, .uncounted = width},
                           op->runs);
    else if (is_strided && op->kind == OP_WRITE)
        add_strided_access((Access){turn, OP_WRITE, number, VISIT_IS_SCATTERED, .uncounted = width},
                           op->runs);
    else if (op->kind == OP_READ)
        add_access((Access){turn, OP_READ, number, .uncounted = width}, op);
    else
        add_access((Access){turn, (OpKind)op->kind, number, .uncounted = width}, op);
}

ALWAYS_INLINE void add_simple_access(Access access, uint64_t start, uint64_t end)
{
    access.turn->lines += units_in_range(start, end, LINE_BYTES);
    enter_span(&access, start, end);
    add_in_span(&access, start, end);
    leave_span(&access);
}

void turn_add_access(Turn *turn, const TraceOp *op, unsigned width, unsigned number)
{
    uint64_t start = op->address, end = start + (uint64_t)op->size * width;
    if (op->has_runs || op->kind == OP_ATOMIC || span_of(start) != span_of(end - 1))
        add_any_access(turn, op, width, number);
    else if (op->kind == OP_READ)
        add_simple_access((Access){turn, OP_READ, number, .uncounted = width}, start, end);
    else
        add_simple_access((Access){turn, OP_WRITE, number, .uncounted = width}, start, end);
}

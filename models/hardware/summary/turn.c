#include "models/hardware/summary/turn.h"

#include "models/hardware/memory/lines.h"

enum { ATOMIC_UNIT_BYTES = 512 };

typedef struct {
    Turn *turn;
    TurnIssuer issuer;
    OpKind kind;
    uint32_t uncounted; /* accesses, which go to the first span */
    DraftTouch *last;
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

ALWAYS_INLINE void load_through_l1(const Access *access, Touch *touch, uint64_t start, uint64_t end)
{
    Cache l1 = *access->issuer.l1;
    LineCursor at = first_line(start, end - start, 0);
    do {
        unsigned had = l1.ways ? fill_l1(&l1, at.line, at.sectors) : 0;
        if (!(at.sectors & ~had))
            continue;
        unsigned pairs = with_partners(at.sectors) & ~with_partners(had);
        touch->lines.requests++;
        touch->lines.sectors += sector_count(at.sectors & ~had);
        touch->paired.requests += pairs != 0;
        touch->paired.sectors += sector_count(pairs);
        access->turn->missed_l1 |= pairs ? MISSED_SECTOR | MISSED_PAIR : MISSED_SECTOR;
    } while ((at = next_line(at)).sectors_left);
}

/* A long load is taken to stream, since looking up each line would cost as much as a replay. */
ALWAYS_INLINE void add_traffic(const Access *access, DraftTouch *draft, uint64_t start,
                               uint64_t end)
{
    Touch *touch = &draft->touch;
    if (access->kind == OP_READ && end - start <= LONGEST_CURSOR_BYTES) {
        load_through_l1(access, touch, start, end);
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
    uint64_t unit_bytes = access->kind == OP_WRITE ? LINE_BYTES : ATOMIC_UNIT_BYTES;
    uint64_t units = units_in_range(start, end, unit_bytes), first = start / unit_bytes % 64;
    uint64_t bits = units >= 64 ? UINT64_MAX : (UINT64_C(1) << units) - 1;
    draft->place_bits |= bits << first | bits >> (64 - first) % 64;
}

/* The span's touch, for which the access's latest visit is logged. */
ALWAYS_INLINE DraftTouch *visit(Access *access, uint64_t start, uint64_t end)
{
    Turn *turn = access->turn;
    uint64_t key = touch_key(start, access->kind);
    if (access->last && access->last->key == key)
        return access->last;
    DraftTouch *draft = access->last = touch_table_at(&turn->table, key);
    if (!draft->touch.pages) {
        draft->touch.address = start;
        draft->touch.kind = (uint8_t)access->kind;
        draft->touch.splits_sectors = access->kind == OP_WRITE && end - start < SECTOR_BYTES;
    }
    draft->touch.accesses += access->uncounted;
    access->uncounted = 0;
    visit_log_append(&turn->log, (LoggedVisit){.touch = (uint32_t)(draft - turn->table.drafts),
                                               .by = access->issuer.by});
    return draft;
}

ALWAYS_INLINE void add_range(Access *access, uint64_t start, uint64_t end)
{
    do {
        uint64_t stop = MIN(end, span_of(start) + SPAN_BYTES), pages = pages_of_range(start, stop);
        DraftTouch *draft = visit(access, start, stop);
        LoggedVisit *logged = &access->turn->log.visits[access->turn->log.count - 1];
        draft->touch.pages |= pages;
        logged->pages |= pages;
        logged->lines += (uint32_t)divide_up(stop - start, LINE_BYTES);
        add_traffic(access, draft, start, stop);
        start = stop;
    } while (G_UNLIKELY(start < end));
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
                    access->last->touch.atomic_turns += (uint32_t)sectors;
                start = stop = address;
                sectors = 0;
            }
            stop = MAX(stop, address + run->bytes);
            sectors += units_in_range(address, address + run->bytes, SECTOR_BYTES);
        }
    }
    add_range(access, start, stop);
    if (access->kind == OP_ATOMIC)
        access->last->touch.atomic_turns += (uint32_t)sectors;
}

ALWAYS_INLINE void add_access(Turn *turn, TurnIssuer issuer, OpKind kind, const TraceOp *op,
                              unsigned width)
{
    issuer.by.is_scattered = op->has_runs;
    Access access = {turn, issuer, kind, width, NULL};
    if (op->has_runs) {
        add_runs(&access, op->runs, op->runs + op->size);
        return;
    }
    uint64_t end = op->address + (uint64_t)op->size * width;
    turn->lines += units_in_range(op->address, end, LINE_BYTES);
    add_range(&access, op->address, end);
    if (kind == OP_ATOMIC)
        access.last->touch.atomic_turns += (uint32_t)units_in_range(op->address, end, SECTOR_BYTES);
}

void turn_add_access(Turn *turn, TurnIssuer issuer, const TraceOp *op, unsigned width)
{
    if (op->kind == OP_READ)
        add_access(turn, issuer, OP_READ, op, width);
    else
        add_access(turn, issuer, (OpKind)op->kind, op, width);
}

#include "tests/support/census.h"

#include "sim/engine/address_map.h"
#include "tests/support/support.h"

typedef void (*PieceVisitor)(void *user, OpKind kind, AddressRange piece);

static void visit_pieces(OpSpan ops, PieceVisitor visit, void *user)
{
    for (const TraceOp *op = ops.next; op != ops.end; op++) {
        TraceRun storage;
        uint32_t count = 0;
        if (!op_is_access(op))
            continue;
        const TraceRun *runs = op_runs(op, &storage, &count);
        if (!count || !runs_check(runs, count, NULL))
            ck_abort_msg("an access is empty or beyond the limits");
        for (uint32_t run = 0; run < count; run++)
            for (uint32_t piece = 0; piece < runs[run].count; piece++)
                visit(user, op->kind,
                      (AddressRange){run_piece_start(&runs[run], piece), runs[run].bytes});
    }
}

static void check_piece(void *user, OpKind kind G_GNUC_UNUSED, AddressRange piece)
{
    const Trace *trace = *(const Trace **)user;
    for (size_t i = 0; i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        uint64_t offset = piece.address - item->range.address;
        if (item->kind == ITEM_ALLOC && offset < item->range.bytes &&
            offset + piece.bytes < item->range.bytes + SECTOR_BYTES)
            return;
    }
    ck_abort_msg("%s: 0x%" PRIx64 ":%" PRIu64 " is in no allocation", trace->name, piece.address,
                 piece.bytes);
}

void assert_ops_are_allocated(const Trace *trace, OpSpan ops)
{
    visit_pieces(ops, check_piece, &trace);
}

typedef struct {
    const Trace *trace;
    Census census;
    AddressMap pages;
} Counter;

static void count_piece(void *user, OpKind kind, AddressRange piece)
{
    Counter *counter = user;
    check_piece(&counter->trace, kind, piece);
    counter->census.sector_bytes += piece.bytes;
    counter->census.digest = hash_mix(counter->census.digest + piece.address);
    for (uint64_t page = piece.address / 4096; page * 4096 < piece.address + piece.bytes; page++)
        if (!address_map_find(&counter->pages, page))
            address_map_insert(&counter->pages, page, counter);
}

static void count_ops(void *user, uint64_t cta G_GNUC_UNUSED, uint32_t warp G_GNUC_UNUSED,
                      OpSpan ops)
{
    Counter *counter = user;
    for (const TraceOp *op = ops.next; op != ops.end; op++) {
        counter->census.ops[op->kind]++;
        counter->census.accesses += op_is_access(op);
    }
    visit_pieces(ops, count_piece, counter);
}

Census census_of(const char *source)
{
    g_autoptr(Trace) trace = open_trace(source);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    Counter counter = {.trace = trace, .census.kernels = kernels->len};
    address_map_init(&counter.pages);
    for (guint i = 0; i < kernels->len; i++) {
        const TraceItem *kernel = kernels->pdata[i];
        counter.census.ctas += launch_ctas(&kernel->launch);
        ck_assert(body_visit(kernel->launch.body, count_ops, &counter, NULL));
    }
    counter.census.pages_4k = counter.pages.count;
    address_map_clear(&counter.pages, NULL);
    return counter.census;
}

GPtrArray *kernels_named(const Trace *trace, const char *name)
{
    GPtrArray *kernels = g_ptr_array_new();
    for (size_t i = 0; i < trace->items->len; i++) {
        TraceItem *item = trace_at(trace, i);
        if (item->kind == ITEM_KERNEL && (!name || !g_strcmp0(name, item->name)))
            g_ptr_array_add(kernels, item);
    }
    return kernels;
}

AddressRange allocation_named(const Trace *trace, const char *name)
{
    for (size_t i = 0; i < trace->items->len; i++)
        if (trace_at(trace, i)->kind == ITEM_ALLOC && !g_strcmp0(name, trace_at(trace, i)->name))
            return trace_at(trace, i)->range;
    ck_abort_msg("%s has no allocation '%s'", trace->name, name);
    return (AddressRange){0};
}

typedef struct {
    OpKind kind;
    AddressRange range;
    GArray *touches;
} SectorCounter;

static void touch_piece(void *user, OpKind kind, AddressRange piece)
{
    SectorCounter *counter = user;
    uint64_t offset = piece.address - counter->range.address;
    if (kind == counter->kind && offset < counter->range.bytes)
        for (uint64_t at = offset; at < offset + piece.bytes; at += SECTOR_BYTES)
            touches_at(counter->touches, at / SECTOR_BYTES)++;
}

static void touch_ops(void *user, uint64_t cta G_GNUC_UNUSED, uint32_t warp G_GNUC_UNUSED,
                      OpSpan ops)
{
    visit_pieces(ops, touch_piece, user);
}

GArray *sector_touches(const TraceItem *kernel, OpKind kind, AddressRange range)
{
    SectorCounter counter = {kind, range, g_array_new(FALSE, TRUE, sizeof(uint32_t))};
    g_array_set_size(counter.touches, (guint)divide_up(range.bytes, SECTOR_BYTES));
    ck_assert(body_visit(kernel->launch.body, touch_ops, &counter, NULL));
    return counter.touches;
}

uint64_t touched_bytes(const Trace *trace, const TraceItem *kernel, OpKind kind, const char *name)
{
    g_autoptr(GArray) touches = sector_touches(kernel, kind, allocation_named(trace, name));
    uint64_t bytes = 0;
    for (guint sector = 0; sector < touches->len; sector++)
        bytes += touches_at(touches, sector) ? SECTOR_BYTES : 0;
    return bytes;
}

char *warp_outline(const TraceItem *kernel, uint64_t cta, uint32_t warp)
{
    GString *outline = g_string_new(NULL);
    BodyReader *reader = kernel->launch.body->open(kernel->launch.body);
    CtaReader *cursor = reader->open_cta(reader, reader->find_cta(reader, cta));
    for (bool more = true; more;) {
        OpSpan ops;
        more = cursor->next_ops(cursor, warp, &ops);
        for (; ops.next != ops.end; ops.next++)
            g_string_append_c(outline, "rwa.c|#"[ops.next->kind]);
    }
    cursor->close(cursor);
    ck_assert(body_reader_finish(reader, NULL));
    return g_string_free(outline, FALSE);
}

char *program_outline(const Trace *trace)
{
    GString *outline = g_string_new(NULL);
    for (size_t i = 0; i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        if (item->kind == ITEM_HOST)
            g_string_append_c(outline, item->host.writes ? 'W' : 'R');
        else if (item->kind != ITEM_ALLOC)
            g_string_append_c(outline, item->kind == ITEM_KERNEL ? 'K'
                                       : item->kind == ITEM_FILL ? 'F'
                                                                 : '?');
    }
    return g_string_free(outline, FALSE);
}

GArray *ranges_of(const Trace *trace, ItemKind kind)
{
    GArray *ranges = g_array_new(FALSE, FALSE, sizeof(AddressRange));
    for (size_t i = 0; i < trace->items->len; i++)
        if (trace_at(trace, i)->kind == kind)
            g_array_append_vals(ranges,
                                kind == ITEM_HOST ? trace_at(trace, i)->host.ranges
                                                  : &trace_at(trace, i)->range,
                                1);
    return ranges;
}

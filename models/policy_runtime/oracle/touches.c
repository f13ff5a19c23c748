#include "models/policy_runtime/oracle/touches.h"

#include "models/base/geometry.h"
#include "sim/engine/address_map.h"

enum { PAGE_BYTES = 4096, PAGE_NUMBER_BITS = 45, MOST_REGULAR_RUNS = 2 };

/* One allocation's part of one page. */
typedef struct {
    uint64_t first, end;
    uint64_t bytes[2]; /* read, written */
    uint32_t owner;    /* a position in `live`, or its length for unallocated memory */
} PageUse;

typedef struct {
    const GPtrArray *live;
    const UmsimAllocation *unallocated;
    uint32_t recent_owner;
    GArray *pages;           /* PageUse */
    AddressMap page_numbers; /* to a position in `pages`, plus one */
    AddressMap totals;       /* by owner, to a UmsimTouch */
} Collector;

/* Captures round addresses down to a sector, which may start before its allocation. */
static uint32_t owner_of(Collector *collector, uint64_t address)
{
    const UmsimAllocation *const *live = (const UmsimAllocation *const *)collector->live->pdata;
    uint32_t count = collector->live->len, low = 0, recent = collector->recent_owner;
    if (recent < count && address - live[recent]->address < live[recent]->bytes)
        return recent;
    for (uint32_t high = count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (live[middle]->address + live[middle]->bytes <= address)
            low = middle + 1;
        else
            high = middle;
    }
    bool holds = low < count && live[low]->address <= (address | (SECTOR_BYTES - 1));
    return collector->recent_owner = holds ? low : count;
}

static UmsimTouch *totals_of(Collector *collector, uint32_t owner)
{
    UmsimTouch *totals = address_map_find(&collector->totals, owner);
    if (G_UNLIKELY(!totals)) {
        address_map_insert(&collector->totals, owner, totals = g_new0(UmsimTouch, 1));
        totals->allocation =
            owner < collector->live->len ? collector->live->pdata[owner] : collector->unallocated;
    }
    return totals;
}

static void add_piece(Collector *collector, uint64_t address, uint64_t bytes, bool writes)
{
    uint32_t owner = owner_of(collector, address);
    for (uint64_t end = address + bytes, stop; address < end; address = stop) {
        stop = MIN(end, (address | (PAGE_BYTES - 1)) + 1);
        uint64_t key = address / PAGE_BYTES | (uint64_t)owner << PAGE_NUMBER_BITS;
        gsize number = GPOINTER_TO_SIZE(address_map_find(&collector->page_numbers, key));
        if (!number) {
            PageUse fresh = {address, stop, {0}, owner};
            number = g_array_append_val(collector->pages, fresh)->len;
            address_map_insert(&collector->page_numbers, key, GSIZE_TO_POINTER(number));
        }
        PageUse *use = &g_array_index(collector->pages, PageUse, number - 1);
        use->first = MIN(use->first, address);
        use->end = MAX(use->end, stop);
        use->bytes[writes] += stop - address;
    }
}

static void add_access(Collector *collector, const TraceOp *op)
{
    TraceRun storage;
    uint32_t run_count = 0;
    const TraceRun *runs = op_runs(op, &storage, &run_count);
    UmsimTouch *totals = totals_of(collector, owner_of(collector, runs->start));
    totals->accesses++;
    totals->atomics += op->kind == OP_ATOMIC;
    totals->scattered += run_count > MOST_REGULAR_RUNS;
    uint64_t previous_line = UINT64_MAX;
    for (const TraceRun *run = runs; run < runs + run_count; run++)
        for (uint32_t piece = 0; piece < run->count; piece++) {
            uint64_t address = run_piece_start(run, piece);
            uint64_t line = address / LINE_BYTES, last = (address + run->bytes - 1) / LINE_BYTES;
            totals->lines += last - line + (line != previous_line);
            previous_line = last;
            add_piece(collector, address, run->bytes, op->kind != OP_READ);
        }
}

static void add_ops(void *user, uint64_t cta G_GNUC_UNUSED, uint32_t warp G_GNUC_UNUSED, OpSpan ops)
{
    for (; ops.next != ops.end; ops.next++)
        if (op_is_access(ops.next))
            add_access(user, ops.next);
}

static int compare_pages(const void *a, const void *b)
{
    const PageUse *left = a, *right = b;
    if (left->owner != right->owner)
        return left->owner < right->owner ? -1 : 1;
    return left->first < right->first ? -1 : 1;
}

/* Within a factor of two, per byte spanned. */
static bool are_used_alike(const PageUse *a, const PageUse *b)
{
    for (int writes = 0; writes < 2; writes++) {
        uint64_t left = a->bytes[writes] * (b->end - b->first);
        uint64_t right = b->bytes[writes] * (a->end - a->first);
        if (left > 2 * right || right > 2 * left)
            return false;
    }
    return true;
}

/* Appends the range that starts at *page, and moves past it. */
static void add_range(Touches *touches, UmsimTouch *touch, const PageUse **page, const PageUse *end)
{
    const PageUse *leader = *page;
    UmsimRange range = {.address = leader->first};
    for (uint64_t number = leader->first / PAGE_BYTES;
         *page < end && (*page)->owner == leader->owner && (*page)->first / PAGE_BYTES == number &&
         are_used_alike(leader, *page);
         ++*page, number++) {
        range.bytes = (*page)->end - range.address;
        range.read_bytes += (*page)->bytes[0];
        range.written_bytes += (*page)->bytes[1];
        touch->page_bytes += PAGE_BYTES;
    }
    touch->read_bytes += range.read_bytes;
    touch->written_bytes += range.written_bytes;
    touch->range_count++;
    g_array_append_val(touches->ranges, range);
}

static Touches *summarise(Collector *collector)
{
    Touches *touches = g_new(Touches, 1);
    *touches = (Touches){g_array_new(FALSE, FALSE, sizeof(UmsimTouch)),
                         g_array_new(FALSE, FALSE, sizeof(UmsimRange))};
    if (!collector->pages->len)
        return touches;
    g_array_sort(collector->pages, compare_pages);
    const PageUse *page = &g_array_index(collector->pages, PageUse, 0);
    for (const PageUse *end = page + collector->pages->len; page < end;) {
        uint32_t owner = page->owner;
        UmsimTouch *touch = totals_of(collector, owner);
        while (page < end && page->owner == owner)
            add_range(touches, touch, &page, end);
        g_array_append_vals(touches->touches, touch, 1);
    }
    const UmsimRange *ranges = &g_array_index(touches->ranges, UmsimRange, 0);
    for (guint i = 0; i < touches->touches->len; i++) {
        UmsimTouch *touch = &g_array_index(touches->touches, UmsimTouch, i);
        touch->next = i + 1 < touches->touches->len ? touch + 1 : NULL;
        touch->ranges = ranges;
        ranges += touch->range_count;
    }
    return touches;
}

Touches *touches_collect(BodyReader *reader, uint64_t first_cta, uint64_t cta_count,
                         const GPtrArray *live, const UmsimAllocation *unallocated)
{
    Collector collector = {.live = live,
                           .unallocated = unallocated,
                           .pages = g_array_new(FALSE, FALSE, sizeof(PageUse))};
    address_map_init(&collector.page_numbers);
    address_map_init(&collector.totals);
    for (uint64_t next = first_cta, cta; next - first_cta < cta_count; next = cta + 1) {
        cta = reader->find_cta(reader, next);
        if (cta == NO_CTA || cta - first_cta >= cta_count)
            break;
        body_visit_cta(reader, cta, add_ops, &collector);
    }
    Touches *touches = summarise(&collector);
    address_map_clear(&collector.page_numbers, NULL);
    address_map_clear(&collector.totals, g_free);
    g_array_unref(collector.pages);
    return touches;
}

void touches_free(Touches *touches)
{
    if (!touches)
        return;
    g_array_unref(touches->touches);
    g_array_unref(touches->ranges);
    g_free(touches);
}

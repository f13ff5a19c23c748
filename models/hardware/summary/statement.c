#include "models/hardware/summary/statement.h"

enum { FIRST_CAPACITY = 4, PAGE_BYTES = 1 << SMALL_PAGE_SHIFT };

/* One StatedRows while it is cut into spans. */
typedef struct {
    const StatedRows *rows;
    StepBuffer *buffer;
    uint64_t count, first_cta, ctas, copies;
    uint64_t bytes, done_bytes, done_accesses;
    uint64_t visit_bytes; /* of an access, or of a bundle's */
    uint64_t turns;
} Cutter;

/* What the rows have in one span. */
typedef struct {
    uint64_t address, pages, bytes, lines, sectors;
} Part;

static Touch *append_touch(StepBuffer *buffer)
{
    if (G_UNLIKELY(buffer->step->touch_count == buffer->capacity)) {
        buffer->capacity *= 2;
        buffer->step = g_realloc(buffer->step, sizeof(Step) + buffer->capacity * sizeof(Touch));
    }
    return &buffer->step->touches[buffer->step->touch_count++];
}

static uint64_t scale(uint64_t value, uint64_t part, uint64_t whole)
{
    return part == whole ? value
           : !part       ? 0
                         : (uint64_t)((double)value * (double)part / (double)whole);
}

static uint8_t small_count(float count)
{
    return (uint8_t)CLAMP(count + 0.5F, 1, UINT8_MAX);
}

/* A turn takes an equal piece of each row, and an access covers as many rows as its size allows. */
static void describe_visits(const Cutter *cutter, const Part *part, unsigned ctas, Touch *touch)
{
    float pages = (float)umsim_count_bits(part->pages),
          sharers = cutter->copies > 1 ? 1 : (float)ctas;
    float turn_bytes = (float)part->bytes / (float)cutter->turns,
          visit_bytes = (float)cutter->visit_bytes;
    float page_bytes = MAX(turn_bytes / pages, SECTOR_BYTES), cta_bytes = turn_bytes / sharers;
    bool takes_rows = cutter->count > 1;
    touch->pages_per_cta = small_count(pages / sharers);
    touch->visits_per_cta = small_count(cta_bytes / visit_bytes);
    touch->pages_per_visit =
        small_count(MIN(visit_bytes / (takes_rows ? page_bytes : PAGE_BYTES), pages));
    touch->spans_per_access = takes_rows ? small_count(visit_bytes / cta_bytes) : 1;
    touch->lines_per_page =
        small_count(MIN(visit_bytes, takes_rows ? page_bytes : PAGE_BYTES) / LINE_BYTES);
    touch->flags =
        touch->pages_per_visit > 1 || touch->spans_per_access > 1 ? TOUCH_IS_SCATTERED : 0;
}

static void add_part(Cutter *cutter, const Part *part)
{
    uint64_t end_bytes = cutter->done_bytes + part->bytes;
    uint64_t end_accesses = scale(cutter->rows->accesses, end_bytes, cutter->bytes);
    uint64_t first = 0, end = cutter->ctas;
    if (cutter->copies == 1 && part->bytes != cutter->bytes) {
        first = MIN(scale(end, cutter->done_bytes, cutter->bytes), end - 1);
        end = MAX(first + 1, end - scale(end, cutter->bytes - end_bytes, cutter->bytes));
    }
    uint64_t sectors = MIN(part->sectors * cutter->copies, UINT32_MAX / 2);
    Lines lines = {(uint32_t)MIN(part->lines * cutter->copies, sectors), (uint32_t)sectors};
    Touch *touch = append_touch(cutter->buffer);
    *touch = (Touch){
        .address = part->address,
        .pages = part->pages,
        .accesses = (uint32_t)(end_accesses - cutter->done_accesses),
        .ctas = (uint32_t)(((UINT64_C(1) << end) - (UINT64_C(1) << first)) << cutter->first_cta),
        .lines = lines,
        .paired = {lines.requests, MAX(lines.sectors, 2 * lines.requests)},
        .kind = (uint8_t)cutter->rows->kind,
        .places = (uint8_t)MIN(part->lines, 64)};
    if (touch->kind == OP_ATOMIC)
        touch->atomic_turns = lines.sectors;
    describe_visits(cutter, part, (unsigned)(end - first), touch);
    cutter->buffer->step->issue_turns += lines.requests;
    cutter->done_bytes = end_bytes;
    cutter->done_accesses = end_accesses;
}

static void add_range(Cutter *cutter, Part *part, uint64_t start, uint64_t end)
{
    for (uint64_t stop = start; start < end; start = stop) {
        stop = MIN(end, span_of(start) + SPAN_BYTES);
        if (part->pages && span_of(part->address) != span_of(start)) {
            add_part(cutter, part);
            *part = (Part){0};
        }
        part->address = part->pages ? part->address : start;
        part->pages |= pages_of_range(start, stop);
        part->bytes += stop - start;
        part->lines += units_in_range(start, stop, LINE_BYTES);
        part->sectors += units_in_range(start, stop, SECTOR_BYTES);
    }
}

static void add_rows(StepBuffer *buffer, const StatedRows *rows, const GroupPosition *at,
                     uint64_t bundle_width)
{
    uint64_t count = MAX(rows->rows, 1), ctas = rows->ctas ? rows->ctas : at->ctas;
    Cutter cutter = {.rows = rows,
                     .buffer = buffer,
                     .count = rows->stride_bytes == rows->row_bytes ? 1 : count,
                     .first_cta = rows->ctas ? rows->first_cta : 0,
                     .ctas = ctas,
                     .copies = rows->is_shared ? ctas : 1,
                     .bytes = count * rows->row_bytes,
                     .turns = buffer->step->turns};
    cutter.visit_bytes =
        MAX(1, scale(cutter.bytes, cutter.copies * bundle_width, MAX(rows->accesses, 1)));
    uint64_t row_bytes = cutter.count == 1 ? cutter.bytes : rows->row_bytes;
    Part part = {0};
    for (uint64_t row = 0, start = rows->address; row < cutter.count;
         row++, start += rows->stride_bytes)
        add_range(&cutter, &part, start, start + row_bytes);
    add_part(&cutter, &part);
}

void state_step(const KernelBody *body, const SummaryShape *shape, const GroupPosition *at,
                StatedStep *scratch, StepBuffer *buffer)
{
    if (!buffer->step)
        *buffer =
            (StepBuffer){g_malloc(sizeof(Step) + FIRST_CAPACITY * sizeof(Touch)), FIRST_CAPACITY};
    stated_step_restart(scratch);
    bool is_last = !body->state_step(body, at, scratch), overlaps = scratch->compute_overlaps_loads;
    uint32_t turns = (uint32_t)CLAMP(scratch->turns, 1, UINT32_MAX / WHOLE_TURN);
    uint32_t warps = (uint32_t)(at->ctas * shape->warps_per_cta);
    *buffer->step = (Step){.issue_turns = warps * (scratch->barriers + is_last),
                           .serial_ns = overlaps ? 0 : scratch->compute_ns,
                           .overlapped_ns = overlaps ? scratch->compute_ns : 0,
                           .turns = turns,
                           .missing_turns = {turns * WHOLE_TURN, turns * WHOLE_TURN},
                           .warps = warps,
                           .strands = scratch->barriers ? (uint32_t)at->ctas : warps,
                           .ctas = (uint16_t)at->ctas,
                           .is_last = is_last};
    uint64_t bundle_width = shape->bundles_warps && body->is_regular ? shape->warps_per_cta : 1;
    const StatedRows *end = scratch->rows + scratch->row_count;
    for (const StatedRows *rows = scratch->rows; rows < end; rows++)
        if (rows->kind == OP_READ)
            add_rows(buffer, rows, at, bundle_width);
    buffer->step->load_count = buffer->step->touch_count;
    for (const StatedRows *rows = scratch->rows; rows < end; rows++)
        if (rows->kind != OP_READ)
            add_rows(buffer, rows, at, bundle_width);
}

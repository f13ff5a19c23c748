#include "models/hardware/summary/statement.h"

enum { FIRST_CAPACITY = 4 };

/* One StatedRows while it is cut into spans. */
typedef struct {
    const StatedRows *rows;
    StepBuffer *buffer;
    uint64_t copies;
    uint64_t bytes, done_bytes, done_accesses;
    uint8_t ctas_per_page, lines_per_page; /* as in a Visit */
} Cutter;

/* What the rows have in one span. */
typedef struct {
    uint64_t address, pages, bytes, lines, sectors;
} Part;

static void grow(StepBuffer *buffer)
{
    buffer->capacity *= 2;
    buffer->step = g_realloc(buffer->step, sizeof(Step) + buffer->capacity * sizeof(Touch));
    buffer->visits = g_renew(Visit, buffer->visits, (size_t)buffer->capacity * buffer->strands);
}

static uint64_t scale(uint64_t value, uint64_t part, uint64_t whole)
{
    return part == whole ? value
           : !part       ? 0
                         : (uint64_t)((double)value * (double)part / (double)whole);
}

ALWAYS_INLINE void add_part(Cutter *cutter, const Part *part)
{
    uint64_t end_bytes = cutter->done_bytes + part->bytes;
    uint64_t end_accesses = scale(cutter->rows->accesses, end_bytes, cutter->bytes);
    uint64_t sectors = MIN(part->sectors * cutter->copies, UINT32_MAX / 2);
    Lines lines = {(uint32_t)MIN(part->lines * cutter->copies, sectors), (uint32_t)sectors};
    StepBuffer *buffer = cutter->buffer;
    if (G_UNLIKELY(buffer->step->touch_count == buffer->capacity))
        grow(buffer);
    uint32_t index = buffer->step->touch_count++;
    buffer->visits[index] = (Visit){part->pages,
                                    index,
                                    0,
                                    cutter->ctas_per_page,
                                    cutter->lines_per_page,
                                    end_bytes == cutter->bytes ? VISIT_ENDS_ACCESS : 0};
    Touch *touch = &buffer->step->touches[index];
    *touch = (Touch){.address = part->address,
                     .pages = part->pages,
                     .accesses = (uint32_t)(end_accesses - cutter->done_accesses),
                     .lines = lines,
                     .paired = {lines.requests, MAX(lines.sectors, 2 * lines.requests)},
                     .kind = (uint8_t)cutter->rows->kind,
                     .places = (uint8_t)MIN(part->lines, 64)};
    if (touch->kind == OP_ATOMIC)
        touch->atomic_turns = lines.sectors;
    buffer->step->issue_turns += lines.requests;
    cutter->done_bytes = end_bytes;
    cutter->done_accesses = end_accesses;
}

ALWAYS_INLINE void add_range(Cutter *cutter, Part *part, uint64_t start, uint64_t end)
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

/* Each strand of a CTA takes an equal share of what the CTA has of a page in one turn. */
ALWAYS_INLINE void share_pages(Cutter *cutter, uint64_t row_bytes, uint64_t ctas)
{
    const StepBuffer *buffer = cutter->buffer;
    uint32_t page_bytes = (uint32_t)MIN(row_bytes, UINT64_C(1) << SMALL_PAGE_SHIFT);
    uint32_t own_bytes =
        (uint32_t)CLAMP(cutter->bytes / (cutter->rows->is_shared ? 1 : ctas), 1, page_bytes);
    cutter->ctas_per_page =
        (uint8_t)(cutter->rows->is_shared ? ctas : MIN(page_bytes / own_bytes, ctas));
    cutter->lines_per_page =
        (uint8_t)MAX(own_bytes / LINE_BYTES / (buffer->strands * buffer->step->turns), 1);
}

static void add_rows(StepBuffer *buffer, const StatedRows *rows, const GroupPosition *at)
{
    uint64_t ctas = rows->ctas ? rows->ctas : at->ctas, count = MAX(rows->rows, 1);
    Cutter cutter = {rows, buffer, rows->is_shared ? ctas : 1, .bytes = count * rows->row_bytes};
    /* Rows that adjoin become one. */
    count = rows->stride_bytes == rows->row_bytes ? 1 : count;
    uint64_t row_bytes = count == 1 ? cutter.bytes : rows->row_bytes;
    share_pages(&cutter, row_bytes, ctas);
    Part part = {0};
    for (uint64_t row = 0, start = rows->address; row < count; row++, start += rows->stride_bytes)
        add_range(&cutter, &part, start, start + row_bytes);
    add_part(&cutter, &part);
}

void state_step(const KernelBody *body, const SummaryShape *shape, const GroupPosition *at,
                StatedStep *scratch, StepBuffer *buffer)
{
    if (!buffer->step) {
        buffer->capacity = FIRST_CAPACITY;
        buffer->strands = shape->bundles_warps && body->is_regular
                              ? 1
                              : (uint32_t)MIN(shape->warps_per_cta, MOST_STRANDS);
        buffer->step = g_malloc(sizeof(Step) + FIRST_CAPACITY * sizeof(Touch));
        buffer->visits = g_new(Visit, (size_t)FIRST_CAPACITY * buffer->strands);
    }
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
                           .waiters = scratch->barriers ? (uint32_t)at->ctas : warps,
                           .ctas = (uint16_t)at->ctas,
                           .is_last = is_last};
    const StatedRows *end = scratch->rows + scratch->row_count;
    for (const StatedRows *rows = scratch->rows; rows < end; rows++)
        if (rows->kind == OP_READ)
            add_rows(buffer, rows, at);
    buffer->step->load_count = buffer->step->touch_count;
    for (const StatedRows *rows = scratch->rows; rows < end; rows++)
        if (rows->kind != OP_READ)
            add_rows(buffer, rows, at);
}

Visits step_buffer_visits(StepBuffer *buffer)
{
    Visit *end = buffer->visits + buffer->step->touch_count;
    for (uint32_t strand = 1; strand < buffer->strands; strand++)
        for (uint32_t i = 0; i < buffer->step->touch_count; i++, end++) {
            *end = buffer->visits[i];
            end->strand = (uint8_t)strand;
            end->flags |= VISIT_RETURNS;
        }
    return (Visits){buffer->visits, end};
}

void step_buffer_clear(StepBuffer *buffer)
{
    g_free(buffer->step);
    g_free(buffer->visits);
}

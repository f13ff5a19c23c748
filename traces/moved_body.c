#include "traces/moved_body.h"

#include "traces/stated_summary.h"

typedef struct {
    KernelBody body;
    const KernelBody *original;
    uint64_t offset, limit;
    const char *name;
} MovedBody;

typedef struct {
    BodyReader reader;
    const MovedBody *body;
    BodyReader *original;
} MovedReader;

typedef struct {
    CtaReader cta;
    MovedReader *reader;
    CtaReader *original;
    void *buffers[]; /* for each warp: its ops, then their runs */
} MovedCta;

static void pass_on_error(MovedReader *reader)
{
    if (reader->original->error && !reader->reader.error)
        reader->reader.error = g_error_copy(reader->original->error);
}

static uint64_t move(MovedReader *reader, uint64_t start, uint64_t highest_start, uint32_t bytes)
{
    const MovedBody *body = reader->body;
    if (highest_start + bytes > body->limit)
        fail_input(&reader->reader.error, "%s: address 0x%" PRIx64 " is too high to be mixed",
                   body->name, highest_start);
    return start + body->offset;
}

static void move_op(MovedReader *reader, TraceOp *op, TraceRun **free_runs)
{
    if (!op_is_access(op))
        return;
    if (!op->has_runs) {
        op->address = move(reader, op->address, op->address, op->size);
        return;
    }
    const TraceRun *original = op->runs;
    op->runs = *free_runs;
    for (const TraceRun *run = original; run < original + op->size; run++, (*free_runs)++) {
        **free_runs = *run;
        (*free_runs)->start = move(
            reader, run->start, MAX(run->start, run_piece_start(run, run->count - 1)), run->bytes);
    }
}

static bool next_ops(CtaReader *base, uint32_t warp, OpSpan *span)
{
    MovedCta *cta = (MovedCta *)base;
    bool has_more = cta->original->next_ops(cta->original, warp, span);
    size_t op_count = (size_t)(span->end - span->next), run_count = 0;
    pass_on_error(cta->reader);
    if (!op_count)
        return has_more;
    for (const TraceOp *op = span->next; op != span->end; op++)
        run_count += op_is_access(op) && op->has_runs ? op->size : 0U;
    TraceOp *ops = cta->buffers[warp] =
        g_realloc(cta->buffers[warp], op_count * sizeof(TraceOp) + run_count * sizeof(TraceRun));
    TraceRun *free_runs = (TraceRun *)(ops + op_count);
    for (size_t i = 0; i < op_count; i++) {
        ops[i] = span->next[i];
        move_op(cta->reader, &ops[i], &free_runs);
    }
    bool is_whole = !cta->reader->reader.error;
    *span = (OpSpan){ops, ops + (is_whole ? op_count : 0)};
    return has_more && is_whole;
}

static void close_cta(CtaReader *base)
{
    MovedCta *cta = (MovedCta *)base;
    for (uint32_t warp = 0; warp < base->warps; warp++)
        g_free(cta->buffers[warp]);
    cta->original->close(cta->original);
    g_free(cta);
}

static CtaReader *open_cta(BodyReader *base, uint64_t index)
{
    MovedReader *reader = (MovedReader *)base;
    CtaReader *original = reader->original->open_cta(reader->original, index);
    MovedCta *cta = g_malloc0(sizeof *cta + original->warps * sizeof(void *));
    *cta = (MovedCta){{next_ops, close_cta, original->warps}, reader, original};
    pass_on_error(reader);
    return &cta->cta;
}

static uint64_t find_cta(BodyReader *base, uint64_t from)
{
    MovedReader *reader = (MovedReader *)base;
    uint64_t cta = reader->original->find_cta(reader->original, from);
    pass_on_error(reader);
    return base->error ? NO_CTA : cta;
}

static void close_reader(BodyReader *base)
{
    body_reader_finish(((MovedReader *)base)->original, NULL);
    g_clear_error(&base->error);
    g_free(base);
}

static BodyReader *open_reader(const KernelBody *base)
{
    const MovedBody *body = (const MovedBody *)base;
    MovedReader *reader = g_new(MovedReader, 1);
    *reader = (MovedReader){
        {find_cta, open_cta, close_reader, NULL}, body, body->original->open(body->original)};
    pass_on_error(reader);
    return &reader->reader;
}

static void free_body(KernelBody *body)
{
    g_free(body);
}

static bool state_step(const KernelBody *base, const GroupPosition *at, StatedStep *out)
{
    const MovedBody *body = (const MovedBody *)base;
    bool has_more = body->original->state_step(body->original, at, out);
    for (uint32_t i = 0; i < out->row_count; i++)
        out->rows[i].address += body->offset;
    return has_more;
}

KernelBody *moved_body_new(const KernelBody *original, uint64_t offset, uint64_t limit,
                           const char *name)
{
    MovedBody *body = g_new(MovedBody, 1);
    *body = (MovedBody){{.counts = original->counts,
                         .open = open_reader,
                         .free = free_body,
                         .is_regular = original->is_regular,
                         .keeps_to_allocations = original->keeps_to_allocations,
                         .state_step = original->state_step ? state_step : NULL},
                        original,
                        offset,
                        limit,
                        name};
    return &body->body;
}

#include "traces/workloads/toolkit/generated_body.h"

#include <string.h>

/* Enough to spread the cost of a refill, and few enough that thousands of warps stay in cache. */
enum { OPS_PER_REFILL = 8, FIRST_OP_CAPACITY = 4 };

typedef struct {
    KernelBody base;
    uint32_t warps_per_cta;
    WarpProgram program;
    void *arguments;
    GroupProgram group_program;
} GeneratedBody;

typedef struct GeneratedCta GeneratedCta;

typedef struct {
    BodyReader base;
    const GeneratedBody *body;
    GeneratedCta *spare; /* closed CTAs, kept for their buffers */
} GeneratedReader;

typedef struct {
    Emitter emitter;
    uint64_t step;
    uint64_t opening; /* of the CTA, to which the step belongs */
} GeneratedWarp;

#define WARP_ENDED UINT64_MAX

struct GeneratedCta {
    CtaReader base;
    GeneratedReader *reader;
    GeneratedCta *next_spare;
    uint64_t cta, opening;
    GeneratedWarp warps[];
};

void emitter_grow(Emitter *out)
{
    out->op_capacity = MAX(FIRST_OP_CAPACITY, 2 * out->op_capacity);
    out->ops = g_renew(TraceOp, out->ops, out->op_capacity);
}

void emit_runs(Emitter *out, OpKind kind, uint64_t pc, const TraceRun *runs, uint32_t run_count)
{
    TraceOp op = op_access(kind, pc, runs, run_count);
    if (op.has_runs) {
        if (out->run_count + run_count > out->run_capacity) {
            out->run_capacity = out->run_count + run_count;
            out->runs = g_renew(TraceRun, out->runs, out->run_capacity);
        }
        memcpy(out->runs + out->run_count, runs, run_count * sizeof *runs);
        out->run_count += run_count;
    }
    emit_op(out, op);
}

void emit_lanes(Emitter *out, OpKind kind, uint64_t pc, uint64_t *addresses, uint32_t lanes,
                uint32_t bytes_per_lane)
{
    TraceRun runs[WARP_LANES];
    if (lanes)
        emit_runs(out, kind, pc, runs,
                  runs_from_lanes(kind, addresses, lanes, bytes_per_lane, runs));
}

/* The runs may have moved while they grew, so ops learn their place only now. */
static void link_runs(Emitter *out)
{
    const TraceRun *runs = out->runs;
    for (TraceOp *op = out->ops; op < out->ops + out->op_count; op++)
        if (op->has_runs) {
            op->runs = runs;
            runs += op->size;
        }
}

static bool next_ops(CtaReader *base, uint32_t index, OpSpan *span)
{
    GeneratedCta *cta = (GeneratedCta *)base;
    const GeneratedBody *body = cta->reader->body;
    GeneratedWarp *warp = &cta->warps[index];
    Emitter *out = &warp->emitter;
    WarpPosition at = {cta->cta, warp->opening == cta->opening ? warp->step : 0, index};
    warp->opening = cta->opening;
    out->op_count = out->run_count = 0;
    while (at.step != WARP_ENDED && out->op_count + out->run_count < OPS_PER_REFILL)
        at.step = body->program(body->arguments, &at, out) ? at.step + 1 : WARP_ENDED;
    warp->step = at.step;
    if (out->run_count)
        link_runs(out);
    *span = (OpSpan){out->ops, out->ops ? out->ops + out->op_count : NULL};
    return at.step != WARP_ENDED;
}

static void close_cta(CtaReader *base)
{
    GeneratedCta *cta = (GeneratedCta *)base;
    cta->next_spare = cta->reader->spare;
    cta->reader->spare = cta;
}

static uint64_t find_cta(BodyReader *base, uint64_t from)
{
    return from < ((GeneratedReader *)base)->body->base.counts.ctas ? from : NO_CTA;
}

static CtaReader *open_cta(BodyReader *base, uint64_t index)
{
    GeneratedReader *reader = (GeneratedReader *)base;
    uint32_t warps = reader->body->warps_per_cta;
    GeneratedCta *cta = reader->spare;
    if (cta) {
        reader->spare = cta->next_spare;
    } else {
        cta = g_malloc0(sizeof *cta + warps * sizeof(GeneratedWarp));
        cta->base = (CtaReader){next_ops, close_cta, warps};
        cta->reader = reader;
    }
    cta->cta = index;
    cta->opening++;
    return &cta->base;
}

static void close_reader(BodyReader *base)
{
    GeneratedReader *reader = (GeneratedReader *)base;
    while (reader->spare) {
        GeneratedCta *cta = reader->spare;
        reader->spare = cta->next_spare;
        for (uint32_t warp = 0; warp < cta->base.warps; warp++) {
            g_free(cta->warps[warp].emitter.ops);
            g_free(cta->warps[warp].emitter.runs);
        }
        g_free(cta);
    }
    g_free(reader);
}

static BodyReader *open_reader(const KernelBody *base)
{
    GeneratedReader *reader = g_new(GeneratedReader, 1);
    *reader = (GeneratedReader){
        {find_cta, open_cta, close_reader, NULL}, (const GeneratedBody *)base, NULL};
    return &reader->base;
}

static void free_body(KernelBody *base)
{
    g_free(((GeneratedBody *)base)->arguments);
    g_free(base);
}

KernelBody *generated_body_new(Trace *trace, const Launch *shape, WarpProgram program,
                               const void *arguments, size_t argument_bytes)
{
    GeneratedBody *body = g_new(GeneratedBody, 1);
    *body = (GeneratedBody){{.counts.ctas = launch_ctas(shape),
                             .open = open_reader,
                             .free = free_body,
                             .keeps_to_allocations = true},
                            launch_warps_per_cta(shape),
                            program,
                            g_memdup2(arguments, argument_bytes),
                            NULL};
    return trace_own_body(trace, &body->base);
}

const void *generated_body_arguments(const KernelBody *body)
{
    return ((const GeneratedBody *)body)->arguments;
}

static bool state_step(const KernelBody *base, const GroupPosition *at, StatedStep *out)
{
    const GeneratedBody *body = (const GeneratedBody *)base;
    return body->group_program(body->arguments, at, out);
}

void generated_body_state_summary(KernelBody *body, GroupProgram program)
{
    ((GeneratedBody *)body)->group_program = program;
    body->state_step = state_step;
}

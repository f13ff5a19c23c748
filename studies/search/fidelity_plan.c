#include "studies/search/fidelity_plan.h"

/* A detailed replay of these takes about half a second, and about a minute. */
#define MOST_ACCESSES_TO_SEARCH_IN_DETAIL 4e6
#define MOST_ACCESSES_TO_CONFIRM_IN_DETAIL 4e8

FidelityPlan fidelity_plan(const Config *config, double accesses)
{
    RunConfig run;
    g_autoptr(Config) copy = config_copy(config);
    config_read(copy, "run", &run);
    bool is_fast = config_assignment_order(config, "run.fidelity")
                       ? run.fidelity == FIDELITY_FAST
                       : accesses > MOST_ACCESSES_TO_SEARCH_IN_DETAIL;
    return (FidelityPlan){is_fast ? FIDELITY_FAST : FIDELITY_DETAILED,
                          is_fast && accesses > MOST_ACCESSES_TO_CONFIRM_IN_DETAIL
                              ? FIDELITY_FAST
                              : FIDELITY_DETAILED};
}

/* Damage is left for the replay to report. */
static double accesses_of(const KernelBody *body)
{
    if (body->counts.items)
        return (double)body->counts.accesses;
    BodyReader *reader = body->open(body);
    uint64_t middle = reader->find_cta(reader, body->counts.ctas / 2);
    double accesses = 0;
    if (middle != NO_CTA) {
        CtaReader *cta = reader->open_cta(reader, middle);
        OpSpan ops = {0};
        for (bool has_more = cta->warps > 0; has_more;)
            for (has_more = cta->next_ops(cta, 0, &ops); ops.next != ops.end; ops.next++)
                accesses += op_is_access(ops.next) ? cta->warps : 0;
        cta->close(cta);
    }
    body_reader_finish(reader, NULL);
    return accesses * (double)body->counts.ctas;
}

/* Beyond this, no choice depends on the sum. */
double trace_estimate_accesses(const Trace *trace)
{
    double accesses = 0;
    for (size_t i = 0; i < trace->items->len && accesses <= MOST_ACCESSES_TO_CONFIRM_IN_DETAIL; i++)
        if (trace_at(trace, i)->kind == ITEM_KERNEL)
            accesses += accesses_of(trace_at(trace, i)->launch.body);
    return accesses;
}

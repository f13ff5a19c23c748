#include "traces/body.h"

void body_visit_cta(BodyReader *reader, uint64_t index, OpVisitor visit, void *user)
{
    CtaReader *cta = reader->open_cta(reader, index);
    uint16_t unfinished[MOST_WARPS_PER_CTA];
    uint32_t count = cta->warps;
    for (uint32_t warp = 0; warp < count; warp++)
        unfinished[warp] = (uint16_t)warp;
    while (count) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint16_t warp = unfinished[i];
            OpSpan ops;
            if (cta->next_ops(cta, warp, &ops))
                unfinished[kept++] = warp;
            if (ops.next != ops.end)
                visit(user, index, warp, ops);
        }
        count = kept;
    }
    cta->close(cta);
}

bool body_visit(const KernelBody *body, OpVisitor visit, void *user, GError **error)
{
    BodyReader *reader = body->open(body);
    for (uint64_t cta = reader->find_cta(reader, 0); cta != NO_CTA;
         cta = reader->find_cta(reader, cta + 1))
        body_visit_cta(reader, cta, visit, user);
    return body_reader_finish(reader, error);
}

bool body_reader_finish(BodyReader *reader, GError **error)
{
    GError *damage = g_steal_pointer(&reader->error);
    reader->close(reader);
    if (!damage)
        return true;
    sim_error_set(error, (SimErrorCode)damage->code, "%s", damage->message);
    g_error_free(damage);
    return false;
}

bool body_fingerprint(const KernelBody *body, Fingerprint *fingerprint)
{
    BodyMemo *memo = body->memo;
    if (!memo->has_fingerprint && body->fingerprint)
        memo->has_fingerprint = body->fingerprint(body, &memo->fingerprint);
    *fingerprint = memo->fingerprint;
    return memo->has_fingerprint;
}

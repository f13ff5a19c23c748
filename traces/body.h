/* A kernel's body, read by CTA in any order: the simulator, not the trace, decides where each runs.
 * A body never changes, so several readers, in several threads, may share it. */
#pragma once

#include "sim/fingerprint.h"
#include "traces/ops.h"

#define NO_CTA UINT64_MAX

/* What pacing must know before a kernel starts. An item is an access, a CTA barrier or a warp's
 * end. Generated bodies are never paced, and give only `ctas`. */
typedef struct {
    uint64_t ctas;
    uint64_t accesses;
    uint64_t items;
    uint64_t most_items_in_cta;
    uint64_t grid_barriers; /* the most that one CTA passes */
} BodyCounts;

typedef struct {
    const TraceOp *next;
    const TraceOp *end;
} OpSpan;

/* What is dear to find out about a body, kept for all who share it. */
typedef struct {
    GMutex lock;
    GSList *summaries;
    GDestroyNotify free_summary;
    bool has_fingerprint;
    Fingerprint fingerprint;
} BodyMemo;

struct GroupPosition;
struct StatedStep;

typedef struct KernelBody KernelBody;
typedef struct BodyReader BodyReader;
typedef struct CtaReader CtaReader;

/* Each kind of body embeds these three structs first in its own. */
struct KernelBody {
    BodyCounts counts;
    BodyReader *(*open)(const KernelBody *body);
    void (*free)(KernelBody *body);
    /* A promise, which spares reading most warps: if a CTA's last warp does what its first does,
     * that many accesses further on, then so do those between. */
    bool is_regular;
    bool keeps_to_allocations; /* a promise that it touches nothing else */
    /* May be null. It spares the fast engine reading any warp: see stated_summary.h. */
    bool (*state_step)(const KernelBody *body, const struct GroupPosition *at,
                       struct StatedStep *out);
    /* May be null: see body_fingerprint. */
    bool (*fingerprint)(const KernelBody *body, Fingerprint *fingerprint);
    BodyMemo *memo; /* given by the trace that owns the body */
};

struct BodyReader {
    /* The first CTA at or after `from` that the trace lists, or NO_CTA. */
    uint64_t (*find_cta)(BodyReader *reader, uint64_t from);
    /* `cta` must have come from find_cta. */
    CtaReader *(*open_cta)(BodyReader *reader, uint64_t cta);
    /* Every CTA must be closed first. */
    void (*close)(BodyReader *reader);
    /* Set when the file proves damaged; from then on the body reads as empty. */
    GError *error;
};

struct CtaReader {
    /* Gives the warp's next ops, valid until its next call, and says whether more may follow. The
     * span is empty only if none do. */
    bool (*next_ops)(CtaReader *cta, uint32_t warp, OpSpan *span);
    void (*close)(CtaReader *cta);
    /* Warps from here on are idle. */
    uint32_t warps;
};

typedef void (*OpVisitor)(void *user, uint64_t cta, uint32_t warp, OpSpan ops);

/* Visits a whole body, CTAs in order. A warp's ops come in order, but those of one CTA's warps
 * take turns, which reads a long CTA once. */
bool body_visit(const KernelBody *body, OpVisitor visit, void *user, GError **error);

/* The same for one CTA, which must have come from find_cta. */
void body_visit_cta(BodyReader *reader, uint64_t index, OpVisitor visit, void *user);

/* Closes the reader, and passes on its error if it has one. */
bool body_reader_finish(BodyReader *reader, GError **error);

/* Bodies with the same fingerprint have the same ops, in any process of this program. Returns false
 * if the content cannot be named. The caller holds the memo's lock. */
bool body_fingerprint(const KernelBody *body, Fingerprint *fingerprint);

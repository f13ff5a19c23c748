/* What a paper claims, and the experiment behind it, as configs/papers has them. Each section of a
 * file is one claim, and starts from what the file's [paper] section says. */
#pragma once

#include "sim/error.h"

typedef enum {
    CLAIM_DESIGN,
    CLAIM_SOURCE,
    CLAIM_WORKLOADS,
    CLAIM_METRIC,
    CLAIM_CLAIMED,
    CLAIM_SYSTEM,
    CLAIM_BASELINE,
    CLAIM_CEILING,
    CLAIM_POLICY, /* this and those after it are optional */
    CLAIM_SET,
    CLAIM_REAL,
    CLAIM_CAUSE,
    CLAIM_PROBE,
    CLAIM_PROBE_POLICY,
    CLAIM_PROBE_BASELINE,
    CLAIM_KEYS
} ClaimKey;

/* One entry of a file. */
typedef struct {
    const char *key, *text, *file;
    uint64_t line;
} Clause;

typedef struct {
    const char *name;
    bool is_built_in;
    Clause clauses[CLAIM_KEYS]; /* with no text where the file has none */
    GArray *programs;           /* Clause, whose key is the program's name */
} Claim;

/* Those of the file, or with none those that are built in. With `only`, just the claims of the
 * designs that match it. */
GPtrArray *claims_read(const char *path, const char *only, GError **error);

/* Reads a speed-up, such as 1.6. */
bool speedup_parse(const char *text, double *speedup, GError **error);

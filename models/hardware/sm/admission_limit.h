/* A policy's limits on starting CTAs, besides the room on an SM. ETC closes SMs (Li et al., ASPLOS
 * 2019), and the batch-aware design gives them spare CTAs (Kim et al., ASPLOS 2020). */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    unsigned closed_sms; /* the last ones */
    unsigned spare_ctas; /* that an SM takes beyond those that fit */
} AdmissionLimit;

static inline bool admission_limit_closes(AdmissionLimit limit, unsigned sm, uint64_t sms)
{
    return sm + limit.closed_sms >= sms;
}

/* Whether an SM that is full takes one more CTA all the same. */
static inline bool admission_limit_spares(AdmissionLimit limit, uint64_t running_ctas,
                                          uint64_t fitting_ctas)
{
    return limit.spare_ctas && running_ctas < fitting_ctas + limit.spare_ctas;
}

static inline bool admission_limit_is_looser(AdmissionLimit limit, AdmissionLimit before)
{
    return limit.closed_sms < before.closed_sms || limit.spare_ctas > before.spare_ctas;
}

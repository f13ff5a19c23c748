/* What policies have said that they decided for each allocation, and when. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <umsim/policy/memory.h>

typedef struct {
    json_t *entries; /* null until the first */
    uint64_t left_out;
} DecisionLog;

void decision_log_add(DecisionLog *log, uint64_t time_ps, const char *policy,
                      const UmsimAllocation *allocation, const char *treatment, const char *reason);

/* Adds `decisions` to the result, unless there were none. */
void decision_log_put(const DecisionLog *log, json_t *result);

void decision_log_clear(DecisionLog *log);

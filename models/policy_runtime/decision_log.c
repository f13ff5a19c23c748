#include "models/policy_runtime/decision_log.h"

#include "sim/units.h"

#include <inttypes.h>

/* A policy that keeps changing its mind must not make a result huge. */
enum { MOST_DECISIONS = 2000 };

static json_t *text_json(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    return json_string(valid);
}

void decision_log_add(DecisionLog *log, uint64_t time_ps, const char *policy,
                      const UmsimAllocation *allocation, const char *treatment, const char *reason)
{
    if (!log->entries)
        log->entries = json_array();
    if (json_array_size(log->entries) == MOST_DECISIONS) {
        log->left_out++;
        return;
    }
    g_autofree char *address = g_strdup_printf("0x%" PRIx64, allocation->address);
    json_array_append_new(
        log->entries,
        json_pack("{s:I, s:s, s:o, s:s, s:o, s:o}", "time_ns", (json_int_t)(time_ps / PS_PER_NS),
                  "policy", policy, "allocation",
                  text_json(allocation->name ? allocation->name : address), "address", address,
                  "treatment", text_json(treatment), "reason", text_json(reason)));
}

void decision_log_put(const DecisionLog *log, json_t *result)
{
    if (log->entries)
        json_object_set_new(result, "decisions",
                            json_pack("{s:o, s:I}", "list", json_copy(log->entries), "left_out",
                                      (json_int_t)log->left_out));
}

void decision_log_clear(DecisionLog *log)
{
    json_decref(log->entries);
}

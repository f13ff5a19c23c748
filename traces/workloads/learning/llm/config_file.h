/* Reads a transformer from a Hugging Face config.json. */
#pragma once

#include "traces/trace.h"
#include "traces/workloads/learning/llm/transformer.h"

typedef struct {
    const char *source; /* a built-in name, or a path */
    uint64_t positions; /* that the longest sequence will reach */
    double weight_bits; /* replaces the file's precision and quantisation, unless it is 0 */
} ConfigRequest;

/* Refuses, by its field, whatever would make the model another than the one returned. Warnings go
 * to the trace. */
bool transformer_read(const ConfigRequest *request, Trace *trace, Transformer *model,
                      GError **error);

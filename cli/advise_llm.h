/* `umsim advise` for gen:llm: the ways to serve a model, on each machine. */
#pragma once

#include "cli/options.h"

/* The answer for each machine. Null with no error if the operand is not such a question: it is
 * another trace, or the generator or the options have already said how it runs. */
json_t *advise_llm_on_each(const Options *options, char **systems, GError **error);

void print_llm_advice(const json_t *machines);

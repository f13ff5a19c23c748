/* A comparison, as compare's JSON holds it, on standard output. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

void print_difference(const json_t *difference, bool as_markdown);
void print_difference_as_junit(const json_t *difference);
void print_speedups(const json_t *speedups, bool as_markdown);

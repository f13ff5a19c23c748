#pragma once

#include <jansson.h>

/* Prints an array of results of one trace on one machine, a row each. */
void print_run_table(const json_t *results);

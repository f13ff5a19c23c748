/* What validate and calibrate print of a verdict. */
#pragma once

#include <jansson.h>

void print_verdict_rows(const json_t *verdict);
void print_verdict_summary(const json_t *verdict);

/* The right-hand side of a sweep file's entry: lists, ranges, patterns and relative paths. */
#pragma once

#include "sim/error.h"

/* Splits at commas outside double quotes, and counts through ranges such as 1..8. */
GPtrArray *values_split(const char *list, GError **error);

/* `text` as seen from the working folder, when it was written in a file in `folder`. */
char *values_find_file(const char *folder, const char *text);

/* The same for the name of a preset, which may be compiled in under `builtin_folder`. */
char *values_find_preset(const char *folder, const char *builtin_folder, const char *text);

/* Adds the trace, or each that the pattern matches, as written and as found. */
bool values_find_traces(const char *folder, const char *text, GPtrArray *texts, GPtrArray *paths,
                        GError **error);

/* For sorting an array of texts, so that 9 comes before 10. */
int values_compare_naturally(const void *a, const void *b);

/* As "8,192" may be. */
bool values_may_be_one_number(const char *list);

/* A table whose columns are known by name, and may come in any order among others. */
#pragma once

#include "sim/io/line_reader.h"

#include <jansson.h>

/* Takes over `cells`: one for each known column, in their order, empty where the file has none.
 * Its error is located at the row. */
typedef bool (*CsvRowVisitor)(void *user, GStrv cells, uint64_t line, GError **error);

/* The first `required` of the null-terminated `columns` must be there, and filled in. Each other
 * column adds to `warnings`, which may be null. */
bool csv_table_read(LineReader *lines, const char *const *columns, unsigned required,
                    CsvRowVisitor visit, void *user, json_t *warnings, GError **error);

/* A CSV file whose first row names its columns, in any order. Lines that start with # are comments.
 */
#pragma once

#include "sim/io/line_reader.h"

/* Takes over `cells`: one for each known column, in their order, empty where the file has none.
 * Its error is located at the row. */
typedef bool (*CsvRowVisitor)(void *user, GStrv cells, uint64_t line, GError **error);

/* The first `required` of the null-terminated `columns` must be there, and filled in. */
bool csv_table_read(LineReader *lines, const char *const *columns, unsigned required,
                    CsvRowVisitor visit, void *user, GError **error);

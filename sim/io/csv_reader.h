/* The rows of a CSV file, each as its cells of valid UTF-8. Rows with no text are passed over. */
#pragma once

#include "sim/io/line_reader.h"

/* An error from the visitor is located at the row's last line. */
typedef bool (*CsvVisitor)(void *user, GPtrArray *cells, GError **error);

bool csv_read(LineReader *lines, CsvVisitor visit, void *user, GError **error);

/* The log of NVBit's mem_trace tool, mixed with the program's own output. */
#pragma once

#include "sim/io/line_reader.h"
#include "traces/import/importer.h"

bool memtrace_is_log(const char *head);

/* The error is located. */
bool memtrace_read(Importer *importer, LineReader *lines, GError **error);

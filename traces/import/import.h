/* Other tools' traces, told apart by their content. docs/importing.md describes them. */
#pragma once

#include "sim/io/line_reader.h"
#include "traces/trace.h"

typedef struct ForeignFormat ForeignFormat;

/* The format of a file that starts with `head`, or null if it is no foreign one. */
const ForeignFormat *foreign_format_of(const char *head);

Trace *import_file(const ForeignFormat *format, LineReader *lines, GError **error);
Trace *import_folder(const char *folder, GError **error);

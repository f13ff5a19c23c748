/* Other tools' traces, told apart by their content. docs/importing.md describes them. */
#pragma once

#include "sim/io/line_reader.h"
#include "traces/trace.h"

typedef struct ForeignFormat ForeignFormat;

/* The format of a file that starts with `head`, or null if it is no foreign one. */
const ForeignFormat *foreign_format_of(const char *head);

typedef struct {
    bool salvage;
    /* Launches outside these may be left empty, where that spares reading them. */
    uint64_t first_launch, last_launch;
} ImportOptions;

Trace *import_file(const ForeignFormat *format, LineReader *lines, const ImportOptions *options,
                   GError **error);
Trace *import_folder(const char *folder, const ImportOptions *options, GError **error);

/* The way in and out: any source of a trace by its name, and either form by its suffix. */
#pragma once

#include "traces/trace.h"

/* A file of any readable format, a folder, "-" for standard input, or "gen:NAME,KEY=VALUE...". */
Trace *trace_open(const char *source, bool salvage, GError **error);

/* For a caller that goes on to trace_select_kernels with `range`, which may be null. Other launches
 * may come empty. */
Trace *trace_open_for_launches(const char *source, bool salvage, const char *range, GError **error);

/* The paths of the files that the trace is made from. One may come twice. */
GPtrArray *trace_source_files(const char *source);

/* Whether a binary copy would gain nothing: it is one, or a generator, or a recording of tensors.
 */
bool trace_opens_quickly(const char *source);

/* Whether the file exists, and starts as a trace of any readable format does. */
bool file_holds_trace(const char *path);

/* `path` ends in .umt or .umt.txt, and appears whole or not at all. "-" is text on standard output.
 */
bool trace_save(const Trace *trace, const char *path, GError **error);
bool trace_check_output_name(const char *path, GError **error);

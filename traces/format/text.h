/* The text form of a trace. */
#pragma once

#include "sim/io/line_reader.h"
#include "traces/trace.h"

Trace *text_trace_read(LineReader *lines, GError **error);
bool text_trace_write(const Trace *trace, FILE *stream, const char *name, GError **error);

/* Program items as lines of text. The binary form stores them this way too. */
#pragma once

#include "traces/trace.h"

/* Null-terminated, in the order of ItemKind. */
extern const char *const item_keywords[];

typedef struct {
    TraceItem item;
    AddressRange host_ranges[TRACE_MOST_HOST_RANGES];
} ParsedItem;

/* Parses what follows the keyword. The item points into the line and into `parsed`. */
bool text_item_parse(const char *keyword, char *fields, ParsedItem *parsed, GError **error);
bool text_meta_parse(char *fields, Trace *trace, GError **error);

/* Both append whole lines. */
void text_item_append(GString *text, const TraceItem *item);
void text_meta_append(GString *text, const Trace *trace);

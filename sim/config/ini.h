/* INI files, with the line of every entry. `#` and `;` start comments. A list that ends in a
 * comma may go on in the next line. */
#pragma once

#include "sim/io/line_reader.h"

typedef struct {
    const char *file;
    uint64_t line;
    const char *section, *key, *value;
    const char *unquoted; /* the value without the quotes around it, or around its items */
} IniEntry;

/* An error from the visitor is located at the entry's line. */
typedef bool (*IniVisitor)(void *user, const IniEntry *entry, GError **error);

bool ini_read(LineReader *lines, IniVisitor visit, void *user, GError **error);

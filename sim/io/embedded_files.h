/* Files that are compiled into the program, as embed_files.py lists them. GIO's resources would do,
 * but loading GIO takes a quarter of a short replay's time. */
#pragma once

#include <stddef.h>
#include <string.h>

/* A list is sorted by path, and ends with a null one. The bytes are followed by a NUL. */
typedef struct {
    const char *path, *bytes;
    size_t size;
} EmbeddedFile;

/* Null if there is none. */
static inline const EmbeddedFile *embedded_file_find(const EmbeddedFile *list, const char *path)
{
    while (list->path && strcmp(list->path, path) != 0)
        list++;
    return list->path ? list : NULL;
}

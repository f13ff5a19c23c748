/* Bytes that are written once and then only read. A large blob is a mapped file, and so takes
 * memory only for the part that is in use. */
#pragma once

#include "sim/error.h"

#include <stdio.h>

typedef struct {
    const char *data; /* null for none; aligned for any type */
    size_t bytes;
    void *storage;
    size_t mapped_bytes; /* 0 if the storage is on the heap */
} Blob;

/* The file's content, or none if it is empty or cannot be read. It may be replaced or deleted
 * afterwards, but not changed in place. */
Blob blob_load(const char *path);
void blob_free(Blob blob);

/* That part will not be read again soon. */
void blob_set_aside(const Blob *blob, size_t offset, size_t bytes);

/* It starts as all zeroes. */
typedef struct {
    GString *small;
    FILE *file;
    size_t bytes;
    int failure; /* an errno */
} BlobWriter;

void blob_writer_append(BlobWriter *writer, const void *data, size_t bytes);

/* Clears the writer. Gives none if the temporary file could not be written. */
Blob blob_writer_finish(BlobWriter *writer, GError **error);

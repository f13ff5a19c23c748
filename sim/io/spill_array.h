/* An append-only array that moves to a temporary file once it outgrows a fixed buffer. */
#pragma once

#include "sim/error.h"

#include <stdio.h>

typedef struct {
    size_t element_bytes;
    uint64_t length;
    uint64_t spilled; /* elements in the file; the rest are in the buffer */
    GString *buffer;
    FILE *file;
} SpillArray;

void spill_array_init(SpillArray *array, size_t element_bytes);
void spill_array_clear(SpillArray *array);
void spill_array_truncate(SpillArray *array);
bool spill_array_append(SpillArray *array, const void *elements, size_t count, GError **error);
bool spill_array_read(const SpillArray *array, uint64_t first, size_t count, void *elements,
                      GError **error);

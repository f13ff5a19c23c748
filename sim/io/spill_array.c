#include "sim/io/spill_array.h"

#include "sim/io/output_file.h"

#include <errno.h>
#include <string.h>

enum { BUFFER_BYTES = 8 << 20 };

void spill_array_init(SpillArray *array, size_t element_bytes)
{
    *array = (SpillArray){.element_bytes = element_bytes, .buffer = g_string_new(NULL)};
}

void spill_array_truncate(SpillArray *array)
{
    if (array->file)
        fclose(g_steal_pointer(&array->file));
    g_string_truncate(array->buffer, 0);
    array->length = array->spilled = 0;
}

void spill_array_clear(SpillArray *array)
{
    spill_array_truncate(array);
    g_string_free(array->buffer, TRUE);
}

static bool fail_spilling(GError **error)
{
    return fail_run(error, "%s: cannot use a temporary file: %s", g_get_tmp_dir(),
                    g_strerror(errno));
}

bool spill_array_append(SpillArray *array, const void *elements, size_t count, GError **error)
{
    GString *buffer = array->buffer;
    size_t size = count * array->element_bytes, length = buffer->len;
    if (length + size >= buffer->allocated_len)
        g_string_set_size(buffer, length + size);
    memcpy(buffer->str + length, elements, size);
    buffer->len = length + size;
    array->length += count;
    if (buffer->len < BUFFER_BYTES)
        return true;
    if (!array->file)
        array->file = scratch_file_open(error);
    if (!array->file)
        return false;
    if (fwrite(buffer->str, buffer->len, 1, array->file) != 1 || fflush(array->file) != 0)
        return fail_spilling(error);
    array->spilled = array->length;
    g_string_truncate(buffer, 0);
    return true;
}

bool spill_array_read(const SpillArray *array, uint64_t first, size_t count, void *elements,
                      GError **error)
{
    size_t size = array->element_bytes;
    size_t from_file = first < array->spilled ? MIN(count, array->spilled - first) : 0;
    if (from_file &&
        !read_exactly_at(fileno(array->file), elements, from_file * size, first * size))
        return fail_spilling(error);
    if (count > from_file)
        memcpy((char *)elements + from_file * size,
               array->buffer->str + (first + from_file - array->spilled) * size,
               (count - from_file) * size);
    return true;
}

#include "traces/tensors/recording/call.h"

#include <string.h>

/* A broadcast tensor can have far more elements than its storage. */
#define MOST_ELEMENTS 0x1p44

enum { STORAGE, OFFSET, ELEMENT_BYTES, SIZES, STRIDES, TENSOR_FIELDS };
enum { LARGEST_ELEMENT_BYTES = 16 };

bool read_whole_number(const json_t *value, const char *what, uint64_t *number, GError **error)
{
    *number = (uint64_t)json_integer_value(value);
    return (json_is_integer(value) && json_integer_value(value) >= 0) ||
           fail_input(error, "%s must be a whole number", what);
}

static bool read_shape(const json_t *fields, Tensor *tensor, GError **error)
{
    const json_t *sizes = json_array_get(fields, SIZES), *strides = json_array_get(fields, STRIDES);
    if (json_array_size(fields) != TENSOR_FIELDS || !json_is_array(sizes) ||
        !json_is_array(strides) || json_array_size(sizes) != json_array_size(strides))
        return fail_input(error, "a tensor is [storage, offset, element size, shape, strides]");
    if (json_array_size(sizes) > TENSOR_MOST_DIMENSIONS)
        return fail_input(error, "a tensor may have at most %d dimensions", TENSOR_MOST_DIMENSIONS);
    tensor->rank = (unsigned)json_array_size(sizes);
    for (unsigned i = 0; i < tensor->rank; i++)
        if (!read_whole_number(json_array_get(sizes, i), "a size", &tensor->sizes[i], error) ||
            !read_whole_number(json_array_get(strides, i), "a stride", &tensor->stride_bytes[i],
                               error))
            return false;
    return read_whole_number(json_array_get(fields, ELEMENT_BYTES), "an element's size",
                             &tensor->element_bytes, error) &&
           ((tensor->element_bytes && tensor->element_bytes <= LARGEST_ELEMENT_BYTES) ||
            fail_input(error, "an element has 1 to %d bytes", LARGEST_ELEMENT_BYTES));
}

static bool read_tensor(const json_t *fields, const Storages *storages, Tensor *tensor,
                        GError **error)
{
    uint64_t id = 0, offset = 0;
    AddressRange storage;
    if (!read_shape(fields, tensor, error) ||
        !read_whole_number(json_array_get(fields, STORAGE), "a storage", &id, error) ||
        !read_whole_number(json_array_get(fields, OFFSET), "an offset", &offset, error) ||
        !storages_find(storages, id, &storage, error))
        return false;
    double elements = 1, last = (double)offset;
    for (unsigned i = 0; i < tensor->rank; i++) {
        elements *= (double)tensor->sizes[i];
        last += ((double)tensor->sizes[i] - 1) * (double)tensor->stride_bytes[i];
        /* The stride of a dimension with one index is arbitrary. */
        tensor->stride_bytes[i] *= tensor->sizes[i] > 1 ? tensor->element_bytes : 0;
    }
    tensor->address = storage.address + offset * tensor->element_bytes;
    if (elements > MOST_ELEMENTS)
        return fail_input(error, "a tensor may have at most 2^44 elements");
    return elements == 0 || (last + 1) * (double)tensor->element_bytes <= (double)storage.bytes ||
           fail_input(error, "a tensor reaches past the %" PRIu64 " bytes of storage %" PRIu64,
                      storage.bytes, id);
}

static bool is_changed_in_place(const Call *call, const Tensor *result)
{
    for (guint i = 0; i < call->operands->len && call_operand(call, i)->name; i++)
        if (call_operand(call, i)->is_written &&
            call_operand(call, i)->tensor.address == result->address)
            return true;
    return false;
}

static bool read_operands(const json_t *list, Operand operand, const Storages *storages, Call *call,
                          GError **error)
{
    if (!json_is_array(list))
        return fail_input(error, "'%.40s' must be a list of tensors",
                          operand.name ? operand.name : "out");
    for (; operand.position < json_array_size(list); operand.position++) {
        if (!read_tensor(json_array_get(list, operand.position), storages, &operand.tensor, error))
            return false;
        if (operand.name || !is_changed_in_place(call, &operand.tensor))
            g_array_append_val(call->operands, operand);
    }
    return true;
}

static bool list_has(const json_t *list, const char *text)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!g_strcmp0(json_string_value(json_array_get(list, i)), text))
            return true;
    return false;
}

static bool check_writes(const json_t *writes, const json_t *arguments, GError **error)
{
    bool is_valid = !writes || json_is_array(writes);
    for (size_t i = 0; i < json_array_size(writes); i++)
        is_valid &=
            json_object_get(arguments, json_string_value(json_array_get(writes, i))) != NULL;
    return is_valid || fail_input(error, "'writes' must be a list of names from 'in'");
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const Operand *)a)->name, ((const Operand *)b)->name);
}

static char *short_name(const char *name)
{
    const char *first_dot = strchr(name, '.'), *last_dot = strrchr(name, '.');
    const char *start = g_str_has_prefix(name, "aten.") ? first_dot + 1 : name;
    return first_dot == last_dot ? g_strdup(start) : g_strndup(start, (size_t)(last_dot - start));
}

bool call_read(const json_t *line, const Storages *storages, Call *call, GError **error)
{
    const char *name = json_string_value(json_object_get(line, "op"));
    json_t *arguments = json_object_get(line, "in"), *list = NULL;
    const json_t *flops = json_object_get(line, "flops");
    *call = (Call){short_name(name ? name : ""), g_array_new(FALSE, FALSE, sizeof(Operand)),
                   json_object_get(line, "args"), json_number_value(flops)};
    if (!*call->name || !json_is_object(arguments))
        return fail_input(error, "an operator needs its name in 'op', and its tensors in 'in'");
    if (flops && (!json_is_number(flops) || call->flops < 0 || call->flops > 0x1p60))
        return fail_input(error, "flops must be a number from 0 to 2^60");
    json_object_foreach (arguments, name, list) {
        Operand operand = {.name = name,
                           .is_written = list_has(json_object_get(line, "writes"), name)};
        if (!read_operands(list, operand, storages, call, error))
            return false;
    }
    /* The order of an object's keys must not matter. */
    g_array_sort(call->operands, compare_names);
    if (!check_writes(json_object_get(line, "writes"), arguments, error))
        return false;
    return read_operands(json_object_get(line, "out"), (Operand){.is_written = true}, storages,
                         call, error);
}

void call_clear(Call *call)
{
    g_free(call->name);
    if (call->operands)
        g_array_unref(call->operands);
}

bool name_is_among(const char *name, const char *names)
{
    for (size_t length = 0; name && *names; names += length + (names[length] == ' ')) {
        length = strcspn(names, " ");
        if (!strncmp(name, names, length) && !name[length])
            return true;
    }
    return false;
}

const Tensor *call_argument(const Call *call, const char *names)
{
    for (guint i = 0; i < call->operands->len; i++)
        if (name_is_among(call_operand(call, i)->name, names))
            return &call_operand(call, i)->tensor;
    return NULL;
}

const Tensor *call_result(const Call *call, size_t position)
{
    const Tensor *changed = NULL;
    for (guint i = 0; i < call->operands->len; i++) {
        const Operand *operand = call_operand(call, i);
        if (!operand->name && operand->position == position)
            return &operand->tensor;
        if (operand->name && operand->is_written && !changed && !position)
            changed = &operand->tensor;
    }
    return changed;
}

bool call_switch(const Call *call, const char *option)
{
    return json_is_true(json_object_get(call->options, option));
}

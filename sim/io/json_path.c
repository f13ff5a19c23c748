#include "sim/io/json_path.h"

#include "sim/io/claimed_outputs.h"
#include "sim/io/line_reader.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Whole, because Jansson reads a stream a byte at a time. */
json_t *json_read_file(const char *path, GError **error)
{
    g_autofree char *text = NULL;
    size_t size = 0;
    if (!input_check_unclaimed(path, error))
        return NULL;
    if (!g_file_get_contents(path, &text, &size, NULL)) {
        fail_input(error, "%s: cannot read: %s", path, g_strerror(errno));
        return NULL;
    }
    size_t mark = g_str_has_prefix(text, "\ufeff") ? strlen("\ufeff") : 0;
    json_error_t cause;
    json_t *value = json_loadb(text + mark, size - mark, 0, &cause);
    if (!value && strlen(text) < size)
        fail_input(error, "%s: %s", path, binary_data_describe(text, size));
    else if (!value)
        fail_input(error, "%s:%d: it is not JSON: %s", path, cause.line, cause.text);
    return value;
}

json_t *json_at(const json_t *root, const char *path)
{
    /* Configuration keys have dots of their own. */
    json_t *whole = json_object_get(root, path);
    if (whole)
        return whole;
    size_t length = strcspn(path, ".");
    char *end = NULL;
    size_t index = strtoul(path, &end, 10);
    json_t *inner = json_is_array(root) && length && end == path + length
                        ? json_array_get(root, index)
                        : json_object_getn(root, path, length);
    return inner && path[length] ? json_at(inner, path + length + 1) : inner;
}

double json_number_at(const json_t *root, const char *path)
{
    const json_t *number = json_at(root, path);
    if (!json_is_number(number))
        g_error("there is no number at '%s'", path);
    return json_number_value(number);
}

const char *json_text_at(const json_t *root, const char *path)
{
    const char *text = json_string_value(json_at(root, path));
    if (!text)
        g_error("there is no text at '%s'", path);
    return text;
}

double json_number_or(const json_t *root, const char *path, double otherwise)
{
    const json_t *number = json_at(root, path);
    return json_is_number(number) ? json_number_value(number) : otherwise;
}

const char *json_text_or(const json_t *root, const char *path, const char *otherwise)
{
    const char *text = json_string_value(json_at(root, path));
    return text ? text : otherwise;
}

static json_type kind_of(const json_t *value)
{
    return json_is_number(value)    ? JSON_REAL
           : json_is_boolean(value) ? JSON_TRUE
                                    : json_typeof(value);
}

bool json_has_shape(const json_t *value, json_t *shape)
{
    bool fits = value && kind_of(value) == kind_of(shape);
    const char *key = NULL;
    json_t *field = NULL;
    json_object_foreach (shape, key, field)
        fits = fits && json_has_shape(json_object_get(value, key), field);
    for (size_t i = 0; fits && json_array_size(shape) && i < json_array_size(value); i++)
        fits = json_has_shape(json_array_get(value, i), json_array_get(shape, 0));
    return fits;
}

json_t *json_ratio(double ratio)
{
    return json_real(round(ratio * 1e6) / 1e6);
}

#include "sim/json_path.h"

#include <stdlib.h>
#include <string.h>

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
    return json_number_value(json_at(root, path));
}

const char *json_text_at(const json_t *root, const char *path)
{
    const char *text = json_string_value(json_at(root, path));
    return text ? text : "";
}

/* Shorthands for writing the fields of a result. */
#pragma once

#include "models/base/locality.h"
#include "sim/io/json_path.h"

static inline void put(json_t *object, const char *key, uint64_t value)
{
    json_object_set_new(object, key, json_integer((json_int_t)value));
}

static inline json_t *put_object(json_t *object, const char *key)
{
    json_t *inner = json_object();
    json_object_set_new(object, key, inner);
    return inner;
}

static inline void put_list(json_t *object, const char *key, const uint64_t *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer((json_int_t)values[i]));
    json_object_set_new(object, key, list);
}

static inline void put_ratio(json_t *object, const char *key, double part, double whole)
{
    json_object_set_new(object, key, json_ratio(whole > 0 ? part / whole : 0));
}

/* Names come from files and command lines, and need not be valid UTF-8. */
static inline void put_name(json_t *object, const char *key, const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    json_object_set_new(object, key, json_string(valid));
}

static inline json_t *append_object(json_t *array)
{
    json_t *object = json_object();
    json_array_append_new(array, object);
    return object;
}

static inline void put_accesses(json_t *object, const AccessCounts *counts)
{
    json_t *accesses = put_object(object, "accesses");
    put(accesses, "total", access_counts_total(counts));
    put(accesses, "local", counts->by_locality[LOCALITY_LOCAL]);
    put(accesses, "remote_peer", counts->by_locality[LOCALITY_PEER]);
    put(accesses, "remote_host", counts->by_locality[LOCALITY_HOST]);
}

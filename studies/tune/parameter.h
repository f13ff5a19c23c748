/* The keys that a tuning varies, each with the values to choose from. */
#pragma once

#include "models/setup/setup.h"

typedef struct {
    char *key;
    GPtrArray *values; /* texts; quantities ascend */
    unsigned start;    /* the value that the configuration has */
} Parameter;

/* `requests` is a list of KEY, KEY=LOW..HIGH and KEY=A,B,C, where a lone KEY may be a pattern over
 * the parameters of the policies in use; null asks for all of those. `effective` tells which are in
 * use. Returns an array of Parameter pointers, never empty. */
GPtrArray *parameters_choose(char *const *requests, const Setup *setup, const Config *config,
                             json_t *effective, GError **error);

/* True for the keys of [policy], and for the parameters of every policy. */
bool key_belongs_to_policies(const Setup *setup, const char *key);

/* The files that a command is going to replace. Whatever opens an input asks here first, so no
 * input is lost, by whichever include, link or list it is reached. Claims are made before any
 * thread starts. */
#pragma once

#include "sim/error.h"

/* `option`, such as "--json", must live for ever. A file that does not exist yet needs no claim. */
void output_claim(const char *path, const char *option);

/* Fails if the file is claimed. */
bool input_check_unclaimed(const char *path, GError **error);

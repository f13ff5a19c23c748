/* Which launches are recorded: those that --kernels and --kernel-regex pick. */
#pragma once

#include <stdbool.h>

/* Reads them from the environment, before any launch. */
void selection_configure(void);
bool selection_takes_all(void);
bool selection_has_ended(void);

/* Counts a launch of the kernel with that demangled name. Any thread may ask. */
bool selection_takes_next(const char *name);

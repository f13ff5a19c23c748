/* Which modules are patched. Patched code is slow even when it records nothing, so with a selection
 * a module is patched only once it is needed. Any thread may call these. */
#pragma once

#include "capture/inject/results.h"

void modules_add(CUcontext context, CUmodule handle);
void modules_remove(CUmodule handle);
void modules_remove_context(CUcontext context);

/* A graph's nodes are built from the code as it is then, so all must be patched beforehand. */
void modules_expect_graphs(void);

/* Before a launch of one of its kernels. */
void modules_suit(CUmodule handle, bool records);

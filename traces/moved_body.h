#pragma once

#include "traces/body.h"

/* Reads as `original` with `offset` added to every address. An access that reaches `limit` in the
 * original is the reader's error, in which `name` stands for the trace. */
KernelBody *moved_body_new(const KernelBody *original, uint64_t offset, uint64_t limit,
                           const char *name);

/* Every parser, as something to throw bytes at. Refusing them is fine; a crash or a leak is not. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name; /* also of its folder in seeds/ */
    void (*read)(const char *path);
} FuzzTarget;

extern const FuzzTarget fuzz_targets[]; /* ended by one with no name */

void fuzz_one(const FuzzTarget *target, const uint8_t *bytes, size_t size);

/* A miss status holding register (MSHR) remembers a line that a cache has asked for, and when its
 * data arrives. The tags show the line at once, so a later hit must wait for that time. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t line, ready_ps;
} Mshr;

/* When the line's data arrives, or 0 if the register has moved on to another line. */
static inline uint64_t mshr_ready_ps(const Mshr *mshr, uint64_t line)
{
    return mshr->line == line ? mshr->ready_ps : 0;
}

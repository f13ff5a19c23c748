/* A warp that polls repeats one load for as long as the slowed kernel takes. Only the first counts.
 */
#pragma once

#include "capture/protocol.h"

typedef struct Polls Polls;

/* It is freed with g_free. */
Polls *polls_new(void);

/* Hears every instruction of a kernel. True for a load that repeats the warp's last instruction
 * exactly, which a compiler leaves only where the value may change. */
bool polls_is_repeat(Polls *polls, uint64_t kernel, const SentInstruction *sent);

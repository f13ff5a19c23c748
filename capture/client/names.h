/* What lets a user find things in the source: call stacks and C++ names. */
#pragma once

#include "capture/protocol.h"

/* Sends it as MESSAGE_ALLOCATE, with the calling thread's frames. */
void send_allocation(Message message, const char *nvtx_ranges);

/* To be freed. */
char *demangle(const char *symbol);

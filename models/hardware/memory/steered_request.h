/* Remote requests that pass through the `cache` and `send` hooks of policies. */
#pragma once

#include "models/hardware/memory/remote_access.h"

/* For the sectors of one line that L1 lacks. */
LineTiming steered_request(const RemoteAccess *access, UmsimProcessor home, uint64_t line,
                           unsigned sectors);

/* Sends a request through the link policy, if there is one, and over the fabric. */
LineTiming steered_send(Gpu *gpu, UmsimRequest *request);

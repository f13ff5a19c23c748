#pragma once

#include "sim/engine/event_queue.h"

/* Fails the replay because --check has found an invariant broken. */
#define violated(queue, format, ...)                                                               \
    event_queue_fail(queue, SIM_ERROR_RUN, "check failed at %" PRIu64 " ns: " format,              \
                     ps_to_ns((queue)->now_ps), __VA_ARGS__)

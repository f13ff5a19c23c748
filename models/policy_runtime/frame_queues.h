/* The priority queues in which one policy keeps one GPU's frames. */
#pragma once

#include <umsim/policy.h>

typedef struct FrameQueues FrameQueues;

/* Both take null. */
void frame_queues_free(FrameQueues *queues);
void frame_queues_remove(FrameQueues *queues, UmsimFrame frame);

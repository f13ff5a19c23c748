/* The priority queues in which one policy keeps one GPU's frames. */
#pragma once

#include "models/driver/state/frame_pool.h"

enum { MOST_FRAME_QUEUES = 1 << 24 };

typedef struct FrameQueues FrameQueues;

FrameQueues *frame_queues_new(const FramePool *pool, const Holds *holds);

/* These two take null. */
void frame_queues_free(FrameQueues *queues);
void frame_queues_remove(FrameQueues *queues, UmsimFrame frame);

/* These are umsim_rank_frame, for a frame that is filled, and umsim_lowest_frame. */
void frame_queues_rank(FrameQueues *queues, UmsimFrame frame, uint32_t queue, uint64_t rank);
UmsimFrame frame_queues_lowest(FrameQueues *queues, uint32_t queue, uint64_t *rank);

/* Giving frames to pages and taking them back, at their cost in time, and telling the policies.
 * This never evicts: see room.h. */
#pragma once

#include "models/driver/migration/block_op.h"

/* Where blocks share frames, finds the pages room in one that is filled already. Returns whether it
 * could. Try this first: the next two assume that it has failed. */
bool frames_take_piece(const BlockOp *op, UmsimProcessor gpu, UmsimPages pages);

/* How many frames the pages need on the GPU beyond those that they have. */
uint64_t frames_lacking(const BlockOp *op, UmsimProcessor gpu, UmsimPages pages);

/* Fills frames for as many of the pages as there is room for, and returns the pages that have one.
 * The caller must make those resident. */
UmsimPages frames_fill(BlockOp *op, UmsimProcessor gpu, UmsimPages pages);

/* Tells the policies that the filled frames of these pages are a destination again. */
void frames_renew(const BlockOp *op, UmsimProcessor gpu, UmsimPages pages);

/* These pages have left the GPU. Their frames become free for others if nothing else is in them. */
void frames_vacate(const BlockOp *op, UmsimProcessor gpu, UmsimPages pages);

/* Frees a victim's frame, whose pages the caller is about to send away. */
void frames_empty(const Pager *pager, Worker *worker, UmsimProcessor gpu, UmsimFrame frame);

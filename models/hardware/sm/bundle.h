/* Neighbouring warps of a CTA that do the same things to adjoining lines of one page advance as one
 * wide warp. That saves most of the work of simulating a streaming kernel. */
#pragma once

#include "models/hardware/sm/warp.h"

/* How many of the `most` warps from this one on can run their present ops as a bundle. */
unsigned bundle_width(const Warp *leader, unsigned most);

/* For a regular body, in which only the first and the last of these warps need have been read. */
bool bundle_is_whole(const Warp *leader, unsigned count);

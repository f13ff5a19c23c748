/* From warp instructions, in the order in which the GPU ran them, to kernels' bodies in the file.
 */
#pragma once

#include "capture/record/recording.h"

void bodies_add_launch(Recording *recording, Received received);
bool bodies_add_instructions(Recording *recording, Received received, GError **error);
bool bodies_add_ops(Recording *recording, Received received, GError **error);
bool bodies_end_launch(Recording *recording, const Message *message, GError **error);
void batch_free(void *data);

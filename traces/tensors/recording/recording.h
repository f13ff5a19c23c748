/* A tensor-level recording of a PyTorch program, as umsim.torch.record writes it. docs/pytorch.md
 * specifies the form. */
#pragma once

#include "sim/io/line_reader.h"
#include "traces/trace.h"

bool starts_like_recording(const char *head);

Trace *recording_read(LineReader *lines, GError **error);

/* Contexts, and the launches that are recorded in them. */
#pragma once

#include "capture/inject/results.h"

void launches_add_context(CUcontext context, CUdevice device);
void launches_remove_context(CUcontext handle);

/* A message about work in that stream. */
Message message_in_stream(MessageKind kind, CUcontext context, Sanitizer_StreamHandle stream);

/* A batch is one launch, or those of a graph. A context runs one at a time. */
void batch_begin(CUcontext context, Sanitizer_StreamHandle stream, bool is_graph);
void batch_add(const Sanitizer_LaunchData *launch);
void batch_end(void);

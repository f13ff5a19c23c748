/* CUDA's streams and events, and the waits between them, as those of a trace. */
#pragma once

#include "capture/record/recording.h"

Ordering *ordering_new(void);
void ordering_free(Ordering *ordering);

/* MESSAGE_STREAM, and those of events and synchronisation. */
void ordering_hear(Recording *recording, const Message *message);

/* Adds work to the message's stream. Returns the item's index, or NO_ITEM. */
size_t ordering_add(Recording *recording, TraceItem item, const Message *message);

/* The same for work that the host waits for. */
void ordering_add_awaited(Recording *recording, TraceItem item, const Message *message);

/* Adds what the host does itself, while the streams go on. The second follows the last item. */
void ordering_add_to_host(Recording *recording, TraceItem item);
void ordering_await_host(Recording *recording);

/* With one GPU in use, items name none, so that the simulator may spread the kernels. Returns the
 * first that was used. */
int ordering_settle_gpus(Recording *recording);

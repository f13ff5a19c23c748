/* Copies, fills, advice and prefetches, as items. */
#pragma once

#include "capture/record/recording.h"

/* MESSAGE_COPY and MESSAGE_FILL. */
void transfers_add_rows(Recording *recording, const Message *message);

/* MESSAGE_ADVISE, MESSAGE_PREFETCH and MESSAGE_DISCARD. */
void transfers_add_hint(Recording *recording, const Message *message);

/* Gathers a core's segments of ops into large messages. */
#pragma once

#include "capture/emulator/machine/state.h"

struct Outbox {
    GString *message;
    GPtrArray *kept;   /* if not null, messages go here and are not sent */
    size_t held_bytes; /* by warps that wait for their CTA's end, and in `kept` */
    bool is_in_order;
    const Host *host;
};

Outbox *outbox_new(const Host *host);
void outbox_free(Outbox *outbox);

/* Room for a segment of that size, at the end of the message. */
void *outbox_add(Outbox *outbox, size_t bytes);
void outbox_flush(Outbox *outbox);

/* From now on the recorder must sort what it gets. */
void outbox_give_up_order(Outbox *outbox);

#include "capture/emulator/machine/trace/outbox.h"

/* It fits a socket's buffer, and with its source a core's cache. */
enum { FULL_MESSAGE_BYTES = 96 << 10 };

Outbox *outbox_new(const Host *host)
{
    Outbox outbox = {g_string_new(NULL), NULL, 0, true, host};
    return g_memdup2(&outbox, sizeof outbox);
}

void outbox_free(Outbox *outbox)
{
    g_string_free(outbox->message, TRUE);
    g_free(outbox);
}

void outbox_flush(Outbox *outbox)
{
    GString *message = outbox->message;
    if (message->len && outbox->kept) {
        g_ptr_array_add(outbox->kept, g_bytes_new(message->str, message->len));
        outbox->held_bytes += message->len;
    } else if (message->len) {
        outbox->host->send(outbox->host->user, message->str, message->len, outbox->is_in_order);
    }
    g_string_truncate(message, 0);
}

void *outbox_add(Outbox *outbox, size_t bytes)
{
    if (outbox->message->len >= FULL_MESSAGE_BYTES)
        outbox_flush(outbox);
    size_t start = outbox->message->len;
    return g_string_set_size(outbox->message, start + bytes)->str + start;
}

void outbox_give_up_order(Outbox *outbox)
{
    if (outbox->is_in_order)
        outbox_flush(outbox);
    outbox->is_in_order = false;
}

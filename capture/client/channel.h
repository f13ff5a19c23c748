/* The connection to the recorder, made at the first message. Any thread may send. */
#pragma once

#include "capture/protocol.h"

#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))

void channel_send(Message message, const void *payload, size_t bytes);

/* The texts end with a null pointer. */
void channel_send_texts(Message message, const char *const *texts);
void channel_say(MessageKind kind, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* After a failure, or once the recorder has stopped listening. The program runs on untraced. */
bool channel_is_closed(void);
void channel_say_goodbye(void);

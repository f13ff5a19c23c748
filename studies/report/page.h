/* The HTML file: fixed markup and scripts around one piece of JSON. */
#pragma once

#include "sim/config/setting.h"

enum { PAGE_MOST_BYTES = 4900000, PAGE_DIGITS = 7 };

/* What the value takes in a page. */
size_t page_bytes_of(const json_t *value);

/* What is left of PAGE_MOST_BYTES in a page that holds this data; negative if it is too much. */
ssize_t page_room_left(const json_t *data);

bool page_write(const json_t *data, const char *path, GError **error);

/* A name as a page shows it: valid, printable and of bounded length. */
json_t *page_text(const char *text);
json_t *page_text_up_to(const char *text, unsigned most_letters);

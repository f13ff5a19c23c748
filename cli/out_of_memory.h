#pragma once

/* GLib ends the program by a signal when an allocation fails. This makes it end with a message and
 * the status of a failed run instead, and leave no unfinished file behind. */
void handle_out_of_memory(void);

/* A progress bar on standard error, or now and then a line if that is no terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *label;
    int64_t start_us;
    bool is_on_terminal, drawn;
    int64_t next_line_us; /* since the start */
} ProgressBar;

ProgressBar progress_bar_new(const char *label);

/* Work that ends at once never shows one. */
void progress_bar_draw(ProgressBar *bar, double share_done);
void progress_bar_erase(ProgressBar *bar);

/* A progress bar on standard error, drawn only on a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *label;
    int64_t start_us;
    bool enabled, drawn;
} ProgressBar;

ProgressBar progress_bar_new(const char *label);

/* Work that ends at once never shows one. */
void progress_bar_draw(ProgressBar *bar, double share_done);
void progress_bar_erase(ProgressBar *bar);

#include "cli/progress.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

enum { WIDTH = 30, QUIET_US = 200000 };

ProgressBar progress_bar_new(const char *label)
{
    return (ProgressBar){label, g_get_monotonic_time(), isatty(STDERR_FILENO), false};
}

void progress_bar_draw(ProgressBar *bar, double share_done)
{
    int64_t elapsed_us = g_get_monotonic_time() - bar->start_us;
    if (!bar->enabled || elapsed_us < QUIET_US)
        return;
    g_autofree char *filled = g_strnfill((size_t)(CLAMP(share_done, 0, 1) * WIDTH), '#');
    fprintf(stderr, "\r%s [%-*s] %3.0f%%", bar->label, WIDTH, filled, 100 * share_done);
    if (share_done > 0.01)
        fprintf(stderr, ", about %.0f s left",
                (double)elapsed_us / G_USEC_PER_SEC * (1 - share_done) / share_done);
    fputs("\033[K", stderr);
    bar->drawn = true;
}

void progress_bar_erase(ProgressBar *bar)
{
    if (bar->drawn)
        fputs("\r\033[K", stderr);
    bar->drawn = false;
}

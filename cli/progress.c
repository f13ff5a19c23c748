#include "cli/progress.h"

#include <glib.h>
#include <stdio.h>
#include <unistd.h>

enum {
    WIDTH = 30,
    QUIET_US = 200000,
    FIRST_LINE_US = 10 * G_USEC_PER_SEC,
    LONGEST_SILENCE_US = 300 * G_USEC_PER_SEC
};

ProgressBar progress_bar_new(const char *label)
{
    return (ProgressBar){label, g_get_monotonic_time(), isatty(STDERR_FILENO), false,
                         FIRST_LINE_US};
}

static void print_share(double share_done, int64_t elapsed_us)
{
    fprintf(stderr, "%3.0f%%", 100 * share_done);
    if (share_done > 0.01)
        fprintf(stderr, ", about %.0f s left",
                (double)elapsed_us / G_USEC_PER_SEC * (1 - share_done) / share_done);
}

/* A log gets whole lines, ever further apart. */
static void log_line(ProgressBar *bar, double share_done, int64_t elapsed_us)
{
    bar->next_line_us = elapsed_us + MIN(elapsed_us, LONGEST_SILENCE_US);
    fprintf(stderr, "%s for %" G_GINT64_FORMAT " s: ", bar->label, elapsed_us / G_USEC_PER_SEC);
    print_share(share_done, elapsed_us);
    fputc('\n', stderr);
}

void progress_bar_draw(ProgressBar *bar, double share_done)
{
    int64_t elapsed_us = g_get_monotonic_time() - bar->start_us;
    share_done = CLAMP(share_done, 0, 1);
    if (!bar->is_on_terminal && elapsed_us >= bar->next_line_us)
        log_line(bar, share_done, elapsed_us);
    if (!bar->is_on_terminal || elapsed_us < QUIET_US)
        return;
    g_autofree char *filled = g_strnfill((size_t)(share_done * WIDTH), '#');
    fprintf(stderr, "\r%s [%-*s] ", bar->label, WIDTH, filled);
    print_share(share_done, elapsed_us);
    fputs("\033[K", stderr);
    bar->drawn = true;
}

void progress_bar_erase(ProgressBar *bar)
{
    if (bar->drawn)
        fputs("\r\033[K", stderr);
    bar->drawn = false;
}

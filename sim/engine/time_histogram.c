#include "sim/engine/time_histogram.h"

#include <glib.h>

enum { NARROWEST_BIN_NS = 1024 };

TimeHistogram time_histogram_new(unsigned series_count)
{
    return (TimeHistogram){NARROWEST_BIN_NS, series_count, g_new0(uint64_t *, series_count)};
}

void time_histogram_clear(TimeHistogram *histogram)
{
    for (unsigned i = 0; i < histogram->series_count; i++)
        g_free(histogram->series[i]);
    g_free(histogram->series);
    *histogram = (TimeHistogram){0};
}

void time_histogram_reach(TimeHistogram *histogram, uint64_t time_ns)
{
    unsigned doublings = 0;
    for (; time_ns / TIME_BINS >= histogram->bin_ns; doublings++)
        histogram->bin_ns *= 2;
    for (unsigned i = 0; doublings && i < histogram->series_count; i++) {
        uint64_t *bins = histogram->series[i];
        for (uint64_t bin = 1; bins && bin < TIME_BINS; bin++) {
            bins[bin >> doublings] += bins[bin];
            bins[bin] = 0;
        }
    }
}

void time_histogram_add(TimeHistogram *histogram, unsigned series, uint64_t time_ns,
                        uint64_t amount)
{
    time_histogram_reach(histogram, time_ns);
    if (!histogram->series[series])
        histogram->series[series] = g_new0(uint64_t, TIME_BINS);
    histogram->series[series][time_ns / histogram->bin_ns] += amount;
}

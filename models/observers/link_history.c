#include "models/observers/link_history.h"

LinkHistory link_history_new(const LinkGraph *graph, EventQueue *queue, uint64_t origin_ps)
{
    unsigned channels = 2 * graph->links->len;
    LinkHistory history = {
        graph, queue, origin_ps, time_histogram_new(channels), g_new0(uint64_t, channels), 0};
    link_history_begin_bin(&history, origin_ps);
    return history;
}

void link_history_clear(LinkHistory *history)
{
    time_histogram_clear(&history->busy_ps);
    g_free(history->sampled_busy_ps);
}

void link_history_sample(LinkHistory *history)
{
    for (unsigned i = 0; i < history->busy_ps.series_count; i++) {
        uint64_t busy_ps = link_graph_link(history->graph, i / 2)->channels[i % 2].busy_ps;
        if (busy_ps != history->sampled_busy_ps[i])
            time_histogram_add(&history->busy_ps, i, history->bin_start_ns,
                               busy_ps - history->sampled_busy_ps[i]);
        history->sampled_busy_ps[i] = busy_ps;
    }
}

void link_history_begin_bin(LinkHistory *history, uint64_t time_ps)
{
    uint64_t time_ns = history->bin_start_ns = (time_ps - history->origin_ps) / PS_PER_NS;
    time_histogram_reach(&history->busy_ps, time_ns);
    uint64_t bin_ns = history->busy_ps.bin_ns;
    history->queue->pause_ps = history->origin_ps + (time_ns / bin_ns + 1) * bin_ns * PS_PER_NS;
}

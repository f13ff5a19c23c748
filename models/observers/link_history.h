/* How busy each direction of each link was against time. The event queue pauses at the end of each
 * bin for a sample, so that no link need keep a history of its own. */
#pragma once

#include "models/hardware/fabric/link_graph.h"
#include "sim/engine/event_queue.h"
#include "sim/engine/time_histogram.h"

typedef struct {
    const LinkGraph *graph;
    EventQueue *queue;
    uint64_t origin_ps;
    TimeHistogram busy_ps; /* series 2 * link + direction */
    uint64_t *sampled_busy_ps;
    uint64_t bin_start_ns;
} LinkHistory;

/* The links' own counts must be zero. */
LinkHistory link_history_new(const LinkGraph *graph, EventQueue *queue, uint64_t origin_ps);
void link_history_clear(LinkHistory *history);

/* Adds what the links have taken on since the last sample to the present bin. */
void link_history_sample(LinkHistory *history);

/* Begins the bin that holds the time, and has the queue pause at its end. */
void link_history_begin_bin(LinkHistory *history, uint64_t time_ps);

#include "models/result/history.h"

enum { MOST_ALLOCATIONS_SHOWN = 16, MOST_ROWS_SHOWN = 256 };

/* Work that a link could not carry within its bin waits for the next. */
static json_t *busy_percent_json(const uint64_t *busy_ps, uint64_t bin_ps, uint64_t bins)
{
    g_autoptr(GString) text = g_string_new(NULL);
    uint64_t waiting_ps = 0;
    for (uint64_t bin = 0; bin < bins; bin++) {
        waiting_ps += busy_ps[bin];
        uint64_t carried_ps = MIN(waiting_ps, bin_ps);
        waiting_ps -= carried_ps;
        g_string_append_printf(text, "%s%" PRIu64, bin ? " " : "",
                               (carried_ps + bin_ps / 200) / (bin_ps / 100));
    }
    return json_string(text->str);
}

static json_t *links_json(const LinkHistory *links, uint64_t bins)
{
    const TimeHistogram *histogram = &links->busy_ps;
    json_t *list = json_array();
    for (unsigned i = 0, index = 0; i < histogram->series_count; i++) {
        const Link *link = link_graph_link(links->graph, i / 2);
        if (histogram->series[i])
            json_array_append_new(
                list, json_pack("{s:i, s:o}", "link", index, "busy_percent",
                                busy_percent_json(histogram->series[i],
                                                  histogram->bin_ns * PS_PER_NS, bins)));
        index += link->is_routed;
    }
    return list;
}

/* A letter for each bin: '.' for no page, 'a' for 1, 'b' for 2 or 3, 'c' for 4 to 7, and so on. */
static json_t *rows_json(uint64_t *const *series, unsigned rows_merged)
{
    json_t *rows = json_array();
    size_t used_rows = 0;
    for (unsigned row = 0; row < HISTORY_ROWS; row += rows_merged) {
        uint64_t pages[TIME_BINS] = {0};
        size_t length = 0;
        for (unsigned i = row; i < row + rows_merged; i++)
            for (unsigned bin = 0; series[i] && bin < TIME_BINS; bin++) {
                pages[bin] += series[i][bin];
                length = series[i][bin] ? MAX(length, bin + 1) : length;
            }
        char text[TIME_BINS];
        for (size_t bin = 0; bin < length; bin++)
            text[bin] = (char)(pages[bin] ? MIN('a' + g_bit_storage(pages[bin]) - 1, 'z') : '.');
        json_array_append_new(rows, json_stringn(text, length));
        used_rows = length ? json_array_size(rows) : used_rows;
    }
    while (json_array_size(rows) > used_rows)
        json_array_remove(rows, json_array_size(rows) - 1);
    return rows;
}

static int compare_by_index(const void *a, const void *b)
{
    uint64_t first = (*(AllocationHistory *const *)a)->allocation->public.index,
             second = (*(AllocationHistory *const *)b)->allocation->public.index;
    return (first > second) - (first < second);
}

static int compare_busiest_first(const void *a, const void *b)
{
    uint64_t first = (*(AllocationHistory *const *)a)->pages,
             second = (*(AllocationHistory *const *)b)->pages;
    return first == second ? compare_by_index(a, b) : first < second ? 1 : -1;
}

static json_t *allocations_json(GPtrArray *histories, uint64_t last_ns)
{
    static const char *const keys[PAGE_EVENTS] = {"gpu_faults", "cpu_faults", "evictions"};
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    g_ptr_array_extend(shown, histories, NULL, NULL);
    g_ptr_array_sort(shown, compare_busiest_first);
    g_ptr_array_set_size(shown, (int)MIN(shown->len, MOST_ALLOCATIONS_SHOWN));
    g_ptr_array_sort(shown, compare_by_index);
    unsigned rows_merged = 1;
    while (shown->len * HISTORY_ROWS > MOST_ROWS_SHOWN * rows_merged)
        rows_merged *= 2;
    json_t *list = json_array();
    for (guint i = 0; i < shown->len; i++) {
        AllocationHistory *history = shown->pdata[i];
        time_histogram_reach(&history->histogram, last_ns);
        json_t *entry =
            json_pack("{s:I, s:I}", "allocation", (json_int_t)history->allocation->public.index,
                      "row_bytes", (json_int_t)history->row_bytes * rows_merged);
        for (unsigned event = 0; event < PAGE_EVENTS; event++)
            json_object_set_new(
                entry, keys[event],
                rows_json(history->histogram.series + event * HISTORY_ROWS, rows_merged));
        json_array_append_new(list, entry);
    }
    return list;
}

json_t *history_json(Observers *observers)
{
    GPtrArray *histories = observers->page_history.allocations;
    TimeHistogram *links = &observers->link_history.busy_ps;
    uint64_t end_ns = (observers->log.end_ps - observers->log.origin_ps) / PS_PER_NS;
    time_histogram_reach(links, end_ns);
    /* Work that a policy began in the background may end after the program. */
    for (guint i = 0; i < histories->len; i++)
        time_histogram_reach(
            links, ((AllocationHistory *)histories->pdata[i])->histogram.bin_ns * TIME_BINS - 1);
    return json_pack("{s:I, s:o, s:o}", "bin_ns", (json_int_t)links->bin_ns, "links",
                     links_json(&observers->link_history, end_ns / links->bin_ns + 1),
                     "allocations", allocations_json(histories, links->bin_ns * TIME_BINS - 1));
}

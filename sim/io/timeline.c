#include "sim/io/timeline.h"

struct Timeline {
    FILE *stream;
    bool has_events;
    int run;
    GHashTable *tracks; /* of this run: name to number */
};

Timeline *timeline_new(FILE *stream)
{
    Timeline *timeline = g_new(Timeline, 1);
    *timeline =
        (Timeline){stream, false, 0, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    fputs("{\"displayTimeUnit\": \"ns\", \"traceEvents\": [", stream);
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    fputs("\n]}\n", timeline->stream);
    g_hash_table_unref(timeline->tracks);
    g_free(timeline);
}

static void put_event(Timeline *timeline, json_t *event)
{
    fputs(timeline->has_events ? ",\n" : "\n", timeline->stream);
    json_dumpf(event, timeline->stream, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(event);
    timeline->has_events = true;
}

static void put_name(Timeline *timeline, const char *kind, int track, const char *name)
{
    put_event(timeline, json_pack("{s:s, s:s, s:i, s:i, s:{s:s}}", "name", kind, "ph", "M", "pid",
                                  timeline->run, "tid", track, "args", "name", name));
}

void timeline_begin_run(Timeline *timeline, const char *name)
{
    timeline->run++;
    g_hash_table_remove_all(timeline->tracks);
    put_name(timeline, "process_name", 0, name);
}

void timeline_add(Timeline *timeline, const char *track, const char *name, uint64_t start_ps,
                  uint64_t end_ps, json_t *details)
{
    int number = GPOINTER_TO_INT(g_hash_table_lookup(timeline->tracks, track));
    if (!number) {
        number = (int)g_hash_table_size(timeline->tracks) + 1;
        g_hash_table_insert(timeline->tracks, g_strdup(track), GINT_TO_POINTER(number));
        put_name(timeline, "thread_name", number, track);
    }
    /* Perfetto rounds each to nanoseconds, and drops a slice that then overlaps its neighbour. */
    uint64_t start_ns = start_ps / PS_PER_NS, duration_ns = end_ps / PS_PER_NS - start_ns;
    put_event(timeline, json_pack("{s:s, s:s, s:i, s:i, s:f, s:f, s:o*}", "name", name, "ph", "X",
                                  "pid", timeline->run, "tid", number, "ts",
                                  (double)(start_ns * PS_PER_NS) / PS_PER_US, "dur",
                                  (double)(duration_ns * PS_PER_NS) / PS_PER_US, "args", details));
}

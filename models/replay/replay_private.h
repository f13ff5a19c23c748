#pragma once

#include "models/driver/driver.h"
#include "models/hardware/grid.h"
#include "models/hardware/host_cpu.h"
#include "models/replay/replay.h"
#include "sim/time_histogram.h"

typedef struct Task Task;
typedef struct Launcher Launcher;

/* An item that runs in a stream, once the tasks before it are done. */
struct Task {
    Event event;
    Replay *replay;
    const TraceItem *item;
    uint64_t launch_index;
    uint64_t ready_ps, start_ps;
    uint32_t blockers;
    bool done;
    GSList *followers;
    Launcher *launcher;
    HostRun *host_run;
};

typedef struct {
    uint64_t launch_index;
    const char *name;
    uint64_t start_ps, end_ps;
    uint64_t ctas, gpus;
    AccessTally tally;
    uint64_t gpu_faults, copied_bytes; /* on the whole machine while it ran */
} KernelRecord;

/* Time during which a condition held. */
typedef struct {
    uint64_t since_ps, total_ps;
    bool holds;
} Stopwatch;

typedef struct {
    Worker *thread;
    size_t next_item;
    Task *tasks; /* one per item */
    Task *stream_zero[MOST_PROCESSORS];
    GHashTable *streams; /* by number, to the last task */
    GHashTable *events;  /* by name, to the last record */
    uint64_t unfinished_tasks;
    uint64_t launches_issued, launches, first_counted_launch_item, last_launch_item;
    bool awaits_all, warming_up, finished;
} Program;

typedef struct {
    TimeHistogram busy_ps; /* a series for each direction of each link */
    uint64_t *sampled_busy_ps;
    uint64_t sampled_ns;
} LinkHistory;

struct Replay {
    const Trace *trace;
    Config *config;
    ReplayOptions options;
    RunConfig run;
    TraceConfig trace_config;
    CapturingGpu capturing;
    uint64_t peak_blocks; /* 0 unless run.oversub needed it */
    EventQueue *queue;
    Machine *machine;
    Driver *driver;
    Program program;
    Event deadline;

    uint64_t origin_ps, end_ps; /* counting starts at the origin */
    uint32_t running_kernels, running_outer_hosts;
    Stopwatch kernel_time, outer_host_time;
    GArray *kernels; /* KernelRecord */
    json_t *marks;
    LinkHistory link_history;
    GPtrArray *warnings;
    uint64_t ctas_in_trace, ctas_done;
};

void replay_warn(Replay *replay, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* program.c */
void program_start(Replay *replay);
void program_clear(Replay *replay);
void program_finish_task(Task *task, uint64_t time_ps);
void program_note_activity(Replay *replay, uint64_t time_ps);

/* launcher.c: kernels, fills and copies. */
void launcher_start(Task *task, uint64_t time_ps);
void launcher_free(Launcher *launcher);

/* result.c */
json_t *result_json(Replay *replay);
json_t *result_mark_json(const Replay *replay, const char *name, uint64_t time_ps);

/* history.c */
void history_run_queue(Replay *replay);
void history_restart(Replay *replay);
void history_clear(Replay *replay);
json_t *history_json(Replay *replay);
json_t *traffic_json(const Replay *replay);

/* sharing.c, energy.c */
json_t *sharing_json(const Driver *driver);
json_t *energy_json(const Replay *replay);

/* warnings.c */
void warn_about_outcome(Replay *replay);

/* The GPU that an item names, or NO_GPU. */
static inline int item_gpu(const Replay *replay, const TraceItem *item)
{
    return replay->run.spread ? NO_GPU : item->gpu;
}

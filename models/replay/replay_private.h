#pragma once

#include "models/driver/driver.h"
#include "models/hardware/host/host_cpu.h"
#include "models/hardware/sm/grid.h"
#include "models/replay/replay.h"
#include "sim/engine/time_histogram.h"

typedef struct Task Task;
typedef struct Launcher Launcher;
typedef struct Program Program;

/* An item that runs in a stream, once the tasks before it are done. */
struct Task {
    Event event;
    Replay *replay;
    Program *program;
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

/* A trace has one, and a mix several. */
struct Program {
    TraceProgram span;
    CapturingGpu capturing;
    Worker *thread;
    size_t next_item;
    Task *stream_zero[MOST_PROCESSORS];
    GHashTable *streams; /* by number, to the last task */
    GHashTable *events;  /* by name, to the last record */
    uint64_t unfinished_tasks;
    uint64_t next_launch, next_allocation, first_counted_launch_item, last_launch_item;
    size_t start_line_item; /* programs meet before it, and a warm-up ends; or SIZE_MAX */
    uint64_t end_ps, last_kernel_end_ps;
    bool awaits_all;
};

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
    uint64_t peak_blocks; /* 0 unless run.oversub needed it */
    EventQueue *queue;
    Machine *machine;
    Driver *driver;
    Program *programs;
    unsigned program_count, programs_at_start_line, programs_finished;
    uint64_t start_line_ps, launches, allocations;
    Task *tasks; /* one per item */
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
void programs_start(Replay *replay);
void programs_clear(Replay *replay);
void program_finish_task(Task *task, uint64_t time_ps);
void program_note_activity(Replay *replay, uint64_t time_ps);

/* program_plan.c: finds the programs, their launches and the GPUs that captured them. */
bool programs_plan(Replay *replay, GError **error);
bool programs_find_capturing_gpus(Replay *replay, const GpuConfig *fallback, GError **error);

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

/* A task is an item that runs in a stream: a grid, a prefetch, the CPU's accesses, or a mere point
 * of order such as a record. */
#pragma once

#include "models/replay/placing/cpu_launch.h"
#include "models/replay/placing/placer.h"

/* What the tasks of one program share. */
typedef struct TaskOwner {
    Simulation *simulation;
    unsigned program;
    Streams streams;
    void (*task_done)(struct TaskOwner *owner, const TraceItem *item, uint64_t time_ps);
    Placer *placer; /* null unless a policy places launches */
} TaskOwner;

typedef struct {
    StreamEntry entry;
    TaskOwner *owner;
    uint64_t launch_index; /* of a kernel */
    uint64_t start_ps;
    UmsimProcessors gpus;
    Launcher *launcher;    /* while its grid runs */
    CopyJob copy;          /* while a copy engine works on it */
    HostRun *host_run;     /* while the CPU's threads do */
    CpuLaunch *cpu_launch; /* while a worker of the CPU runs its kernel */
} Task;

/* Puts the item in its stream, to start at `ready_ps` or later. */
void task_queue(Task *task, TaskOwner *owner, const TraceItem *item, uint64_t launch_index,
                uint64_t ready_ps);

/* For a task in any state, a zeroed one included. */
void task_clear(Task *task);

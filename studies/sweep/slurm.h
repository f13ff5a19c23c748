/* A sweep as a Slurm job array, with a shard to each task. */
#pragma once

#include "studies/sweep/sweep.h"

/* The option by which a task learns its shard. */
#define SLURM_TASK_OPTION "slurm-task"

typedef struct {
    char *const *arguments;      /* of this sweep command, which every task repeats */
    char *const *sbatch_options; /* each may hold several words; may be null */
    size_t most_tasks;           /* 0: as many as there are runs, or as the cluster allows */
    unsigned most_at_once;       /* 0: no limit */
} SlurmOptions;

/* Submits the shards of the planned grid that lack results, and waits for them. */
bool slurm_execute(const Sweep *sweep, const SlurmOptions *options, GError **error);

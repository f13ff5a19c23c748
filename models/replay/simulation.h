/* The parts of one replay, plugged together: a machine with its engine, a driver, the policies and
 * the observers. No part knows another except through the ports that are connected here. */
#pragma once

#include "models/replay/grid_slots.h"
#include "models/replay/replay.h"
#include "models/result/job_window.h"
#include "models/result/sources.h"

typedef struct {
    const RunPlan *plan;
    Warnings *warnings;
    ReplayListener listener;
    atomic_uint *progress; /* see ReplayOptions */
    uint64_t ctas_done;
    Future *recorded_future;   /* null unless this is an oracle pass */
    uint64_t *launch_times_ps; /* null unless a policy places launches: see launch_times.h */

    EventQueue *queue;
    Machine *machine;
    Fidelity fidelity; /* of its engine */
    Driver *driver;
    PolicyRuntime *policies;
    Observers *observers;
    JobWindow job;
    GridSlots grid_slots;
} Simulation;

/* With `recorded_future`, it is an oracle pass that records into that. */
Simulation *simulation_new(const RunPlan *plan, Config *config, const ReplayOptions *options,
                           Warnings *warnings, Future *recorded_future, GError **error);
void simulation_free(Simulation *simulation);

void simulation_listen(Simulation *simulation, ReplayListener listener);

/* The item takes effect now. */
void simulation_announce_item(const Simulation *simulation, const TraceItem *item);
void simulation_note_ctas_done(Simulation *simulation, uint64_t count);

/* Every count starts again from this time. */
void simulation_end_warm_up(Simulation *simulation, uint64_t time_ps);

/* Call it after telling the run log of a kernel or a host access. */
void simulation_follow_job(Simulation *simulation);

ResultSources simulation_result_sources(const Simulation *simulation);

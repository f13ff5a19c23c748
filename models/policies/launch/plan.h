/* What a list scheduler expects: when each worker will be free, when each launch will end, and
 * where pages will be by then. A policy that uses it begins its state with a Plan, and its launch
 * state with a PlannedLaunch, and has a PlannedBlock as its block state. */
#pragma once

#include <umsim/policy.h>

enum { CPU_LAUNCHES, PLANNED_NS };
#define PLAN_COUNTERS ((const char *const[]){"cpu_launches", "planned_ns", NULL})

#define COUNTS_MOVEMENT_PARAMETER                                                                  \
    {                                                                                              \
        "counts_movement", UMSIM_SWITCH, "on", 0, 1,                                               \
            "A launch's time includes that of faulting its pages over"                             \
    }

typedef struct {
    uint64_t free_ps;
    uint64_t backlog_ps; /* of the launches that it has been given and has not finished */
} PlannedWorker;

typedef struct {
    PlannedWorker *workers;
    uint32_t worker_count;
    uint64_t unfinished;
    uint64_t origin_ps, end_ps; /* since all workers were last idle */
} Plan;

typedef struct {
    uint32_t worker;
    uint64_t start_ps, end_ps;
} PlannedLaunch;

typedef struct {
    uint64_t users; /* unfinished launches; with none, the pages are where the driver has them */
    UmsimPages *copies; /* by processor */
} PlannedBlock;

/* A launch's outlook on each processor. */
typedef struct {
    uint64_t time_ps[UMSIM_NOWHERE]; /* UMSIM_NEVER where it may not run */
    uint64_t present_pages[UMSIM_NOWHERE];
    uint64_t pages;
} Outlook;

/* Call it first in `dispatch`. */
Plan *plan_update(UmsimContext *context, const UmsimDispatch *dispatch);

Outlook plan_outlook(UmsimContext *context, const UmsimLaunch *launch, bool counts_movement);

/* When its predecessors are expected to have ended. They must have been reserved. */
uint64_t plan_ready_ps(const UmsimContext *context, const UmsimLaunch *launch);

/* The end of the queue, of one of the processors, at which the launch would end first. Of equals it
 * is the lowest worker's. With none, the worker is UMSIM_NO_WORKER. */
PlannedLaunch plan_earliest_finish(UmsimContext *context, const UmsimLaunch *launch,
                                   const Outlook *outlook, UmsimProcessors processors);

/* Enters the launch in the plan; and then the second also places it. */
void plan_reserve(UmsimContext *context, const UmsimLaunch *launch, PlannedLaunch slot);
void plan_place(UmsimContext *context, const UmsimLaunch *launch, PlannedLaunch slot);

#define ALL_PROCESSORS UINT64_MAX

static inline uint64_t later_of(uint64_t a_ps, uint64_t b_ps)
{
    return a_ps > b_ps ? a_ps : b_ps;
}

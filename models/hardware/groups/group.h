/* A running group of CTAs. It takes its step in slices of one or more turns. A slice uses each page
 * once it is mapped, and then takes as long as its traffic, compute and latencies need. */
#pragma once

#include "models/hardware/allocation_counts.h"
#include "models/hardware/engine.h"
#include "models/hardware/groups/traffic.h"
#include "models/hardware/sm/occupancy.h"
#include "models/hardware/summary/step_reader.h"

typedef struct Group Group;
typedef struct FaultQueue FaultQueue;

typedef struct {
    Resource issue, remote_stores;
    SmUse use;
    SmTlbs tlbs;
} GroupSm;

/* What all the groups of one grid share. */
typedef struct {
    EventQueue *queue;
    AllocationCounts *allocation_counts;
    L2Estimate *const *l2s;
    const GridPlan *plan;
    const SummaryShape *shape;
    GridProgress *progress;
    Permission permissions[OP_ATOMIC + 1]; /* that each kind of access needs */
    double issue_ps;
    uint64_t store_sector_ps;
    uint64_t end_ps; /* of all that they have done, the landing of stores included */
    uint64_t turn_ps[MOST_PROCESSORS]; /* the time of the latest turn on each GPU */
} GroupShared;

/* How far some CTAs of a group have come in a slice that faults: see visits.h. */
typedef struct {
    uint32_t ctas; /* a bit for each */
    uint32_t touch;
    uint16_t visit;
    bool has_more_visits;
} Lane;

struct Group {
    Event event; /* the start of a slice, or the end of the last */
    GroupShared *shared;
    Gpu *gpu;
    GroupSm *sm;
    FaultQueue *queue;
    StepCursor cursor;
    uint32_t turns_done, slice_turns;
    Share slice;
    uint64_t slice_start_ps;
    Traffic traffic;
    uint64_t *pages_left; /* by touch, in this slice */
    uint32_t capacity;    /* of that array */
    uint32_t first_left;  /* the touches before it are done */
    uint32_t pending;     /* faults */
    uint32_t lanes_end;   /* the touch before which they stop */
    uint8_t lane_count;
    bool is_stalled, was_throttled, holds_sm;
    GList link; /* in one of its grid's queues, or its uTLB's */
    Lane lanes[];
};

/* Decides how many turns the slice has, at the time of the group's event. */
void group_begin_slice(Group *group, bool is_held_up);

/* Uses those of the pages that the touch at `index` has left and that are mapped. Returns the
 * unmapped. */
uint64_t group_use_pages(Group *group, uint32_t index, uint64_t pages, uint64_t time_ps);

/* Uses touches in order, as far as the first with an unmapped page. Returns whether all are done.
 */
bool group_use_touches(Group *group, uint64_t time_ps);

/* All its pages have been used by this time. Schedules the group's event for the slice's end. */
void group_end_slice(Group *group, uint64_t time_ps);

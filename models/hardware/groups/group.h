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
    StepReader *steps;
    GridProgress *progress;
    Permission permissions[OP_ATOMIC + 1]; /* that each kind of access needs */
    double issue_ps;
    uint64_t store_sector_ps;
    uint64_t end_ps; /* of all that they have done, the landing of stores included */
    uint64_t turn_ps[MOST_PROCESSORS]; /* the time of the latest turn on each GPU */
} GroupShared;

/* How far one strand (see Visit) has come in a slice that faults. */
typedef struct Strand {
    struct Strand *next_in_line;
    Group *group;
    const Visit *next;
    const Visit *end; /* null until it begins; till then it stands for the later strands too */
    uint32_t pending; /* faults */
    bool awaits_faults;
} Strand;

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
    const Visit *visits_end;
    uint8_t live_strands, strand_capacity;
    bool was_throttled, holds_sm;
    GList link; /* in one of its grid's queues */
    Strand strands[];
};

/* Makes a blank group for the shape, in the memory of an old one if that is given. */
Group *group_renew(Group *old, const SummaryShape *shape);
void group_free(Group *group);

/* Decides how many turns the slice has, at the time of the group's event. */
void group_begin_slice(Group *group, bool is_held_up);

/* Those of the pages, in the span of the touch at `index`, that are not mapped well enough. */
uint64_t group_unmapped_pages(const Group *group, uint32_t index, uint64_t pages);

bool group_step_is_mapped(const Group *group);

/* Uses the pages that the touch at `index` has left and that are mapped. */
void group_use_touch(Group *group, uint32_t index, uint64_t time_ps);

/* Uses touches in order, as far as the first with an unmapped page. Returns whether all are done.
 */
bool group_use_touches(Group *group, uint64_t time_ps);

/* All its pages have been used by this time. Schedules the group's event for the slice's end. */
void group_end_slice(Group *group, uint64_t time_ps);

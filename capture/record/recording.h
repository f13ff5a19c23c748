/* One process's trace, while it is being made. Bodies go to the file as their kernels end. Items
 * wait until the end, when their names, GPUs and durations are known. */
#pragma once

#include "capture/record/capture.h"
#include "capture/record/listener.h"
#include "capture/record/polls.h"
#include "sim/io/output_file.h"
#include "traces/format/body_packer.h"
#include "traces/import/allocation_finder.h"

#define NO_ITEM SIZE_MAX

typedef struct {
    AddressRange range; /* first, as the tree's key */
    Origin origin;
    MemoryKind kind;
    int device;
    size_t item, free_item;
    GStrv frames;
    char *nvtx_ranges, *given_name;
    bool is_used;
    bool is_initialised; /* by the item after its own */
    bool is_released;    /* to its pool, which keeps the memory */
    bool is_dropped;     /* from the trace, as noise */
} RecordedAllocation;

typedef struct {
    size_t item;
    char *signature;     /* from launch_signature */
    uint64_t occurrence; /* of that, counting launches that are not recorded too */
    uint32_t pc;
    int device;
    uint64_t entered_ctas;
    uint64_t end_offset; /* of its chunks in the file */
    bool touches_far_memory;
} RecordedKernel;

typedef struct Ordering Ordering;

typedef struct {
    char *rank, *path;
    const CaptureRequest *request;
    OutputFile *file;
    RecordWriter *records;
    BodyPacker *spare_packer;
    Trace *trace;
    uint64_t whole_bytes; /* of the file, up to the end of the last whole body */
    GError *failure;
    bool said_goodbye;

    GPtrArray *allocations, *kernels;
    GTree *live;
    GPtrArray *split_pools;
    AllocationFinder *strays;
    uint64_t stray_accesses;
    GHashTable *occurrences; /* by signature */
    int64_t first_launch_us;
    Polls *polls;
    GHashTable *batches; /* by context */

    Ordering *ordering;
} Recording;

void recording_warn(Recording *recording, const char *text);

/* Returns the item's index, or NO_ITEM if it is not valid. */
size_t recording_add(Recording *recording, const TraceItem *item);

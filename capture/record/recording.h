/* One process's trace, while it is being made. Bodies go to the file as their kernels end. Items
 * wait until the end, when their names, GPUs and durations are known. */
#pragma once

#include "capture/record/listener.h"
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
    bool is_released; /* to its pool, which keeps the memory */
    bool is_dropped;  /* from the trace, as noise */
} RecordedAllocation;

typedef struct {
    size_t item;
    char *signature;     /* from launch_signature */
    uint64_t occurrence; /* of that, counting launches that are not recorded too */
    uint32_t pc;
    int device;
    uint64_t file_offset; /* before its chunks */
    bool touches_far_memory;
} RecordedKernel;

typedef struct {
    char *rank, *path;
    bool host_initialises;
    OutputFile *file;
    RecordWriter *records;
    BodyPacker *packer;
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
    GHashTable *batches;     /* by context */

    GHashTable *streams, *events;
    uint64_t stream_count;
    bool has_default_work, has_blocking_work, is_synchronised;
} Recording;

Recording *recording_new(const char *path, const char *rank, bool host_initialises, GError **error);
void recording_free(Recording *recording);
bool recording_hear(void *data, Received received);
void recording_warn(Recording *recording, const char *text);

/* items.c. The first returns the item's index, or NO_ITEM if it is not valid. */
size_t items_add(Recording *recording, const TraceItem *item);
size_t items_add_in_stream(Recording *recording, TraceItem item, const Message *message);
void items_hear(Recording *recording, const Message *message);

/* allocations.c */
void allocations_add(Recording *recording, Received received);
void allocations_free(Recording *recording, AddressRange range);
RecordedAllocation *allocation_at(const Recording *recording, uint64_t address);
void recorded_allocation_free(void *data);
TraceItem item_initialising(const AddressRange *range);

/* bodies.c */
void bodies_add_launch(Recording *recording, Received received);
bool bodies_add_instructions(Recording *recording, Received received, GError **error);
bool bodies_end_launch(Recording *recording, const Message *message, GError **error);
void batch_free(void *data);

/* call_sites.c: sets the names of the allocations' items. */
void name_allocations(Recording *recording);

/* durations.c: what the timing run found in one process. */
typedef struct Durations Durations;
Durations *durations_new(const char *rank);
void durations_free(Durations *durations);
const char *durations_rank(const Durations *durations);
bool durations_hear(void *data, Received received);
void durations_attach(Durations *durations, Recording *recording);
char *launch_signature(const char *symbol, Shape shape, int device);

/* finish.c: completes the file, with as many kernels as are whole and fit. */
bool recording_finish(Recording *recording, GError **error);

/* gpu.c. The first refuses a machine that cannot run CUDA programs. */
bool gpu_check(GError **error);
void gpu_describe(Trace *trace, int device);

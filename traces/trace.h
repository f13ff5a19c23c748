/* What a program did: its items in order, whatever file or generator they came from. */
#pragma once

#include "sim/config/setting.h"
#include "traces/body.h"

#include <stdio.h>

enum {
    TRACE_MOST_GPUS = 32,
    TRACE_MOST_HOST_THREADS = 4096,
    TRACE_MOST_HOST_RANGES = 256,
    TRACE_MOST_ALLOCATIONS = 1 << 22,
    TRACE_MOST_ITEMS = 1 << 24,
};

#define TRACE_MOST_CTAS (UINT64_C(1) << 40)
#define TRACE_LARGEST_RANGE_BYTES (4 * TIB)

enum { NO_GPU = -1, PLACE_CPU = -1 };

typedef enum {
    ITEM_ALLOC,
    ITEM_FREE,
    ITEM_HOST,
    ITEM_IDLE,
    ITEM_MARK,
    ITEM_FILL,
    ITEM_COPY,
    ITEM_ADVISE,
    ITEM_PREFETCH,
    ITEM_KERNEL,
    ITEM_SYNC,
    ITEM_RECORD,
    ITEM_AWAIT,
    ITEM_DISCARD,
} ItemKind;

enum { ITEM_KINDS = ITEM_DISCARD + 1 };

typedef enum { MEMORY_MANAGED, MEMORY_PINNED, MEMORY_SYSTEM, MEMORY_DEVICE } MemoryKind;
typedef enum { ADVICE_READ_MOSTLY, ADVICE_PREFERRED, ADVICE_ACCESSED_BY } AdviceKind;

/* Null-terminated, in the order of their enums, as the text form spells them. */
extern const char *const memory_kind_names[];
extern const char *const advice_names[];

typedef struct {
    uint64_t address;
    uint64_t bytes;
} AddressRange;

/* For a GTree of disjoint ranges: those that overlap compare equal. */
int address_ranges_compare(const void *a, const void *b);

typedef struct {
    const AddressRange *ranges;
    uint32_t range_count;
    uint32_t threads;
    uint64_t stride_bytes; /* 0: every byte */
    bool writes;
} HostAccess;

/* Optional figures are 0 when unknown. */
typedef struct {
    uint32_t grid[3];
    uint32_t block[3];
    uint64_t registers;
    uint64_t shared_bytes;
    uint64_t native_ns;
    uint64_t instructions;
    uint64_t shared_accesses;
    uint64_t shared_transactions;
    bool uses_tensor_cores; /* for its `compute`, which gpu.tensor_speed then scales */
    const KernelBody *body; /* launches may share one */
} Launch;

typedef struct {
    ItemKind kind;
    int gpu;               /* `gpu=`, or NO_GPU */
    int place;             /* advise, prefetch: a GPU or PLACE_CPU */
    uint32_t allowed_gpus; /* in a mix, a bit for each of its program's; otherwise 0 */
    bool has_stream;
    uint64_t stream;
    uint64_t line;    /* in the source, for messages; 0 if it has no lines */
    const char *name; /* of an allocation (may be null), mark, kernel or event */
    AddressRange range;
    union {
        MemoryKind memory;
        HostAccess host;
        uint64_t idle_ns;
        uint64_t copy_source;
        struct {
            AdviceKind kind;
            bool unset;
        } advice;
        Launch launch;
    };
} TraceItem;

typedef struct {
    const char *key;
    const char *value;
} TraceMeta;

/* What takes a pass over the trace to find, kept for the next replay that asks. */
typedef struct {
    GMutex lock;
    bool knows_peak_blocks;
    uint64_t peak_blocks;
} TraceMemo;

typedef struct Trace Trace;

/* The items of a mix that one host thread runs. */
typedef struct {
    const Trace *origin;
    size_t first_item, end_item;
} TraceProgram;

struct Trace {
    char *name;
    const char *format;
    GArray *meta;        /* TraceMeta */
    GArray *items;       /* TraceItem */
    GPtrArray *warnings; /* what the user should know about how it was read */
    GStringChunk *strings;
    GArray *owned;
    TraceMemo *memo;
    bool reads_ahead; /* a core is free to decode its bodies before they are needed */
    GArray *programs; /* TraceProgram; empty unless it is a mix */
};

Trace *trace_new(const char *name, const char *format);
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

/* A trace with the name and meta of another, and no items. It may borrow that one's bodies. */
Trace *trace_new_like(const Trace *original);

/* An item with every option at its default. */
TraceItem trace_item(ItemKind kind);

/* Copies the item, with its name and ranges. */
void trace_add(Trace *trace, const TraceItem *item);
void trace_insert(Trace *trace, size_t index, const TraceItem *item);

/* Keeps `data` until the trace is freed, and returns it. */
void *trace_own(Trace *trace, void *data, GDestroyNotify free_data);
KernelBody *trace_own_body(Trace *trace, KernelBody *body);

void trace_set_meta(Trace *trace, const char *key, const char *value);
const char *trace_meta(const Trace *trace, const char *key);
json_t *trace_meta_json(const Trace *trace);
void trace_warn(Trace *trace, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline TraceItem *trace_at(const Trace *trace, size_t index)
{
    return &g_array_index(trace->items, TraceItem, index);
}

/* The highest GPU that an item names, by `gpu=` if `with_gpu_options` or as a place; or NO_GPU. */
int trace_highest_gpu(const Trace *trace, bool with_gpu_options, const TraceItem **naming_item);

static inline uint64_t launch_ctas(const Launch *launch)
{
    return (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2];
}

static inline uint32_t launch_warps_per_cta(const Launch *launch)
{
    return (uint32_t)divide_up((uint64_t)launch->block[0] * launch->block[1] * launch->block[2],
                               WARP_LANES);
}

/* Checks one item against the limits. The error is not located. */
bool trace_item_check(const TraceItem *item, GError **error);

/* Checks every item, and that they agree: no overlapping allocations, no free of what is not
 * allocated, no wait for an event never recorded. */
bool trace_check(const Trace *trace, GError **error);

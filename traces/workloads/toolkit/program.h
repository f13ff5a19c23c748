/* Shorthand for the host side of a generated program. */
#pragma once

#include "traces/workloads/workload.h"

enum { FLOAT_BYTES = 4, THREADS_PER_CTA = 256, WARPS_PER_CTA = THREADS_PER_CTA / WARP_LANES };

/* A warp's load or store of 16 bytes a lane, as tuned libraries use. */
enum { VECTOR_ACCESS_BYTES = 16 * WARP_LANES };

/* At a thread per float, the largest array still fits a one-dimensional grid. */
#define LARGEST_ARRAY_BYTES (2 * TIB)

/* Parameters that mean the same everywhere, bound to the fields of the same names. */
#define BYTES_PARAMETER(type, default_text, description)                                           \
    SETTING_BYTES(type, bytes, "bytes", default_text, FLOAT_BYTES, LARGEST_ARRAY_BYTES, description)
#define PASSES_PARAMETER(type, default_text, description)                                          \
    SETTING_COUNT(type, passes, "passes", default_text, 1, 1000000, description)
#define SEED_PARAMETER(type, description)                                                          \
    SETTING_COUNT(type, seed, "seed", "1", 0, INT64_MAX, description)
#define GPUS_PARAMETER(type, default_text, description)                                            \
    SETTING_COUNT(type, gpus, "gpus", default_text, 1, TRACE_MOST_GPUS, description)
#define MEMORY_PARAMETER(type)                                                                     \
    SETTING_CHOICE(memory_kind_names, type, memory, "memory", "managed", "The kind of allocation")

typedef struct {
    Trace *trace;
    uint64_t next_address;
} Program;

/* Where work is queued: a stream of one GPU, or with NO_GPU, of all of them. */
typedef struct {
    int gpu;
    uint64_t stream;
} Queue;

#define ALL_GPUS ((Queue){NO_GPU, 0})

Program program_begin(Trace *trace);

/* Refuses, from estimates and before anything is built, a program that could never be replayed. */
bool program_check_size(double accesses, double launches, GError **error);

/* A managed array that starts a 2 MiB block of its own. */
AddressRange program_allocate(Program *program, const char *name, uint64_t bytes);

/* The same, of any kind. `gpu` is for device memory, and may be NO_GPU. */
AddressRange program_allocate_kind(Program *program, const char *name, uint64_t bytes,
                                   MemoryKind kind, int gpu);

/* Managed, and named "name.N" after the GPU or slot that it belongs to. */
AddressRange program_allocate_numbered(Program *program, const char *name, uint64_t number,
                                       uint64_t bytes);

/* Placed as CUDA places it: an array of up to 1 MiB shares a block with those before it. */
AddressRange program_allocate_packed(Program *program, const char *name, uint64_t bytes);

void program_fill(Program *program, AddressRange range);
void program_host_write(Program *program, AddressRange range);
void program_host_read(Program *program, AddressRange range);

/* One loop of the CPU that advances through all the ranges. */
void program_host_together(Program *program, const AddressRange *ranges, uint32_t count,
                           bool writes);

void program_prefetch(Program *program, Queue queue, AddressRange range, int place);
void program_mark(Program *program, const char *name);

/* A kernel item with a one-dimensional grid and a new body. */
TraceItem program_kernel(Program *program, const char *name, uint64_t ctas, uint32_t threads,
                         WarpProgram warp_program, const void *arguments, size_t argument_bytes);

/* A kernel item with a new body, and the grid, block, registers and shared memory of `shape`. */
TraceItem program_shaped_kernel(Program *program, const char *name, Launch shape,
                                WarpProgram warp_program, const void *arguments,
                                size_t argument_bytes);

/* As the function above, for a program that keeps the promise of KernelBody.is_regular. */
TraceItem program_regular_kernel(Program *program, const char *name, Launch shape,
                                 WarpProgram warp_program, const void *arguments,
                                 size_t argument_bytes);

/* As the function above, for a kernel that also states its page summary. */
TraceItem program_stated_kernel(Program *program, const char *name, Launch shape,
                                WarpProgram warp_program, GroupProgram group_program,
                                const void *arguments, size_t argument_bytes);

void program_repeat(Program *program, const TraceItem *item, uint64_t times);
void program_enqueue(Program *program, Queue queue, TraceItem item);

/* The event is named "name.N". A wait is for its latest record. */
void program_record(Program *program, Queue queue, const char *name, uint64_t number);
void program_await(Program *program, Queue queue, const char *name, uint64_t number);

/* A one-dimensional grid of CTAs of THREADS_PER_CTA threads. */
Launch shape_of_warps(uint64_t warps, uint32_t registers);
Launch shape_of_threads(uint64_t threads, uint32_t registers);

/* A thread per element of a square, in CTAs 32 wide and `cta_rows` high. */
Launch shape_of_square(uint64_t side, uint32_t cta_rows, uint32_t registers);

/* The side of the largest square (2) or cube (3) of at most `elements`. */
uint64_t largest_side(uint64_t elements, unsigned dimensions);

static inline uint64_t warp_index(const WarpPosition *at)
{
    return at->cta * WARPS_PER_CTA + at->warp;
}

/* How much of a piece of `size` that starts at `first` lies before `end`. */
static inline uint32_t clipped_size(uint64_t first, uint32_t size, uint64_t end)
{
    return first < end ? (uint32_t)MIN(size, end - first) : 0;
}

/* For a kernel with a thread per element: this warp's first element and how many it has. */
static inline uint32_t warp_elements(const WarpPosition *at, uint64_t elements, uint64_t *first)
{
    *first = warp_index(at) * WARP_LANES;
    return clipped_size(*first, WARP_LANES, elements);
}

/* Lanes that cover `count` floats of `array`, from index `first`. No floats, no access. */
static inline void emit_floats(Emitter *out, OpKind kind, uint64_t pc, uint64_t array,
                               uint64_t first, uint64_t count)
{
    if (count)
        emit_range(out, kind, pc, array + first * FLOAT_BYTES, count * FLOAT_BYTES);
}

/* States the group's share of an array through which each warp takes the next `bytes_per_warp`. */
ALWAYS_INLINE void state_stream(StatedStep *out, const GroupPosition *at, OpKind kind,
                                AddressRange array, uint64_t bytes_per_warp)
{
    uint64_t bytes_per_cta = bytes_per_warp * WARPS_PER_CTA, offset = at->first_cta * bytes_per_cta;
    uint64_t bytes = MIN(at->ctas * bytes_per_cta, array.bytes - MIN(offset, array.bytes));
    state_rows(out, (StatedRows){.kind = kind,
                                 .address = array.address + offset,
                                 .row_bytes = bytes,
                                 .accesses = divide_up(bytes, bytes_per_warp)});
}

/* Lanes that each take one float, `stride_bytes` after the last. */
void emit_strided(Emitter *out, OpKind kind, uint64_t pc, uint64_t address, uint32_t lanes,
                  uint64_t stride_bytes);

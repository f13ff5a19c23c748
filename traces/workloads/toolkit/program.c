#include "traces/workloads/toolkit/program.h"

#include <math.h>

#define FIRST_ADDRESS UINT64_C(0x7f0000000000)
#define ALLOCATION_ALIGNMENT (2 * MIB)
#define PACKED_ALIGNMENT UINT64_C(512)
#define LARGEST_PACKED_BYTES MIB

/* Weeks of replay; and with their events and bodies, about a gigabyte of items. */
#define MOST_ACCESSES 1e13
#define MOST_LAUNCHES 2e6

Program program_begin(Trace *trace)
{
    return (Program){trace, FIRST_ADDRESS};
}

bool program_check_size(double accesses, double launches, GError **error)
{
    if (launches > MOST_LAUNCHES)
        return fail_input(error, "%.0f launches are more than the limit of %.0f", launches,
                          MOST_LAUNCHES);
    return accesses <= MOST_ACCESSES ||
           fail_input(
               error,
               "about %.2g accesses are more than the limit of %.0g; lower the size or passes",
               accesses, MOST_ACCESSES);
}

static uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return divide_up(value, alignment) * alignment;
}

static AddressRange allocate(Program *program, const char *name, uint64_t bytes, uint64_t alignment)
{
    TraceItem item = trace_item(ITEM_ALLOC);
    item.name = name;
    item.range = (AddressRange){align_up(program->next_address, alignment), bytes};
    program->next_address = item.range.address + align_up(bytes, alignment);
    trace_add(program->trace, &item);
    return item.range;
}

AddressRange program_allocate(Program *program, const char *name, uint64_t bytes)
{
    return allocate(program, name, bytes, ALLOCATION_ALIGNMENT);
}

AddressRange program_allocate_kind(Program *program, const char *name, uint64_t bytes,
                                   MemoryKind kind, int gpu)
{
    AddressRange range = program_allocate(program, name, bytes);
    TraceItem *item = trace_at(program->trace, program->trace->items->len - 1);
    item->memory = kind;
    item->gpu = gpu;
    return range;
}

static char *numbered_name(const char *name, uint64_t number)
{
    return g_strdup_printf("%s.%" PRIu64, name, number);
}

AddressRange program_allocate_numbered(Program *program, const char *name, uint64_t number,
                                       uint64_t bytes)
{
    g_autofree char *full_name = numbered_name(name, number);
    return program_allocate(program, full_name, bytes);
}

AddressRange program_allocate_packed(Program *program, const char *name, uint64_t bytes)
{
    if (bytes > LARGEST_PACKED_BYTES)
        return program_allocate(program, name, bytes);
    uint64_t block_end = align_up(program->next_address, ALLOCATION_ALIGNMENT);
    if (program->next_address + bytes > block_end)
        program->next_address = block_end;
    return allocate(program, name, bytes, PACKED_ALIGNMENT);
}

void program_fill(Program *program, AddressRange range)
{
    TraceItem item = trace_item(ITEM_FILL);
    item.range = range;
    trace_add(program->trace, &item);
}

void program_host_together(Program *program, const AddressRange *ranges, uint32_t count,
                           bool writes)
{
    TraceItem item = trace_item(ITEM_HOST);
    item.host.ranges = ranges;
    item.host.range_count = count;
    item.host.writes = writes;
    trace_add(program->trace, &item);
}

void program_host_write(Program *program, AddressRange range)
{
    program_host_together(program, &range, 1, true);
}

void program_host_read(Program *program, AddressRange range)
{
    program_host_together(program, &range, 1, false);
}

void program_prefetch(Program *program, Queue queue, AddressRange range, int place)
{
    TraceItem item = trace_item(ITEM_PREFETCH);
    item.range = range;
    item.place = place;
    item.stream = queue.stream;
    item.has_stream = queue.stream;
    trace_add(program->trace, &item);
}

void program_mark(Program *program, const char *name)
{
    TraceItem item = trace_item(ITEM_MARK);
    item.name = name;
    trace_add(program->trace, &item);
}

static TraceItem kernel_item(const char *name, Launch shape, const KernelBody *body)
{
    TraceItem item = trace_item(ITEM_KERNEL);
    item.name = name;
    item.launch = shape;
    item.launch.body = body;
    return item;
}

TraceItem program_shaped_kernel(Program *program, const char *name, Launch shape,
                                WarpProgram warp_program, const void *arguments,
                                size_t argument_bytes)
{
    return kernel_item(
        name, shape,
        generated_body_new(program->trace, &shape, warp_program, arguments, argument_bytes));
}

TraceItem program_regular_kernel(Program *program, const char *name, Launch shape,
                                 WarpProgram warp_program, const void *arguments,
                                 size_t argument_bytes)
{
    KernelBody *body =
        generated_body_new(program->trace, &shape, warp_program, arguments, argument_bytes);
    body->is_regular = true;
    return kernel_item(name, shape, body);
}

TraceItem program_stated_kernel(Program *program, const char *name, Launch shape,
                                WarpProgram warp_program, GroupProgram group_program,
                                const void *arguments, size_t argument_bytes)
{
    KernelBody *body =
        generated_body_new(program->trace, &shape, warp_program, arguments, argument_bytes);
    body->is_regular = true;
    generated_body_state_summary(body, group_program);
    return kernel_item(name, shape, body);
}

TraceItem program_kernel(Program *program, const char *name, uint64_t ctas, uint32_t threads,
                         WarpProgram warp_program, const void *arguments, size_t argument_bytes)
{
    Launch shape = {.grid = {(uint32_t)ctas, 1, 1}, .block = {threads, 1, 1}};
    return program_shaped_kernel(program, name, shape, warp_program, arguments, argument_bytes);
}

void program_repeat(Program *program, const TraceItem *item, uint64_t times)
{
    for (uint64_t i = 0; i < times; i++)
        trace_add(program->trace, item);
}

void program_enqueue(Program *program, Queue queue, TraceItem item)
{
    item.gpu = queue.gpu;
    item.stream = queue.stream;
    item.has_stream = queue.stream || item.kind != ITEM_KERNEL;
    trace_add(program->trace, &item);
}

static void enqueue_event(Program *program, Queue queue, ItemKind kind, const char *name,
                          uint64_t number)
{
    g_autofree char *full_name = numbered_name(name, number);
    TraceItem item = trace_item(kind);
    item.name = full_name;
    program_enqueue(program, queue, item);
}

void program_record(Program *program, Queue queue, const char *name, uint64_t number)
{
    enqueue_event(program, queue, ITEM_RECORD, name, number);
}

void program_await(Program *program, Queue queue, const char *name, uint64_t number)
{
    enqueue_event(program, queue, ITEM_AWAIT, name, number);
}

Launch shape_of_warps(uint64_t warps, uint32_t registers)
{
    uint64_t ctas = divide_up(warps, WARPS_PER_CTA);
    /* Bodies see only the linear index, so a grid too long for one dimension folds into two. */
    uint64_t rows = divide_up(ctas, UINT32_MAX);
    return (Launch){.grid = {(uint32_t)divide_up(ctas, rows), (uint32_t)rows, 1},
                    .block = {THREADS_PER_CTA, 1, 1},
                    .registers = registers};
}

Launch shape_of_threads(uint64_t threads, uint32_t registers)
{
    return shape_of_warps(divide_up(threads, WARP_LANES), registers);
}

Launch shape_of_square(uint64_t side, uint32_t cta_rows, uint32_t registers)
{
    return (Launch){
        .grid = {(uint32_t)divide_up(side, WARP_LANES), (uint32_t)divide_up(side, cta_rows), 1},
        .block = {WARP_LANES, cta_rows, 1},
        .registers = registers};
}

uint64_t largest_side(uint64_t elements, unsigned dimensions)
{
    uint64_t side = (uint64_t)pow((double)elements, 1.0 / dimensions) + 1;
    while (side * side * (dimensions == 3 ? side : 1) > elements)
        side--;
    return side;
}

void emit_strided(Emitter *out, OpKind kind, uint64_t pc, uint64_t address, uint32_t lanes,
                  uint64_t stride_bytes)
{
    if (lanes > 2 && stride_bytes > SECTOR_BYTES && stride_bytes % SECTOR_BYTES == 0) {
        TraceRun run = {address - address % SECTOR_BYTES, (int64_t)stride_bytes, SECTOR_BYTES,
                        lanes};
        emit_runs(out, kind, pc, &run, 1);
        return;
    }
    uint64_t addresses[WARP_LANES];
    for (uint32_t lane = 0; lane < lanes; lane++)
        addresses[lane] = address + lane * stride_bytes;
    emit_lanes(out, kind, pc, addresses, lanes, FLOAT_BYTES);
}

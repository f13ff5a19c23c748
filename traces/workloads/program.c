#include "traces/workloads/program.h"

#define FIRST_ADDRESS UINT64_C(0x7f0000000000)
#define ALLOCATION_ALIGNMENT (2 * MIB)

Program program_begin(Trace *trace)
{
    return (Program){trace, FIRST_ADDRESS};
}

AddressRange program_allocate(Program *program, const char *name, uint64_t bytes)
{
    TraceItem item = trace_item(ITEM_ALLOC);
    item.name = name;
    item.range = (AddressRange){program->next_address, bytes};
    program->next_address += divide_up(bytes, ALLOCATION_ALIGNMENT) * ALLOCATION_ALIGNMENT;
    trace_add(program->trace, &item);
    return item.range;
}

static void add_host_access(Program *program, AddressRange range, bool writes)
{
    TraceItem item = trace_item(ITEM_HOST);
    item.host.ranges = &range;
    item.host.range_count = 1;
    item.host.writes = writes;
    trace_add(program->trace, &item);
}

void program_host_write(Program *program, AddressRange range)
{
    add_host_access(program, range, true);
}

void program_host_read(Program *program, AddressRange range)
{
    add_host_access(program, range, false);
}

TraceItem program_kernel(Program *program, const char *name, uint64_t ctas, uint32_t threads,
                         WarpProgram warp_program, const void *arguments, size_t argument_bytes)
{
    TraceItem item = trace_item(ITEM_KERNEL);
    item.name = name;
    item.launch = (Launch){.grid = {(uint32_t)ctas, 1, 1}, .block = {threads, 1, 1}};
    item.launch.body =
        generated_body_new(program->trace, &item.launch, warp_program, arguments, argument_bytes);
    return item;
}

#include "capture/emulator/runtime/work/launches.h"

#include "capture/client/selection.h"
#include "capture/emulator/machine/grid/grid.h"
#include "capture/emulator/runtime/devices.h"
#include "capture/emulator/runtime/memory/heap.h"
#include "capture/emulator/runtime/memory/host_memory.h"

#include <string.h>

enum { LAUNCH_NS = 2000, PROGRESS_US = 100000, LONGEST_WARNED_NAME = 200 };

struct RunningKernel {
    Kernel *kernel;
    GridRun *grid;
    int device;
    bool is_recorded, has_shown_progress;
    uint64_t number, ctas, ended_ctas, resident_warps;
    int64_t shown_us;
};

/* The count is for whichever GPU nvcc compiled for. A driver that compiles the PTX makes it fit. */
static uint32_t registers_for(const Kernel *kernel, uint32_t threads)
{
    const uint32_t step = 8;
    uint32_t most =
        emulation()->registers_per_sm / (uint32_t)(divide_up(threads, WARP_LANES) * WARP_LANES);
    return MIN(kernel->registers, MAX(most / step * step, 1));
}

uint32_t kernel_most_threads(const Kernel *kernel)
{
    uint32_t bound = kernel->code->entry->most_threads;
    return bound ? MIN(bound, MOST_THREADS_PER_CTA) : MOST_THREADS_PER_CTA;
}

uint32_t kernel_most_dynamic_shared_bytes(const Kernel *kernel, int device)
{
    uint32_t chosen = kernel->most_dynamic_shared_bytes[device];
    return chosen ? chosen
                  : DEFAULT_SHARED_BYTES_PER_CTA -
                        MIN(kernel->code->shared_bytes, DEFAULT_SHARED_BYTES_PER_CTA);
}

uint32_t kernel_ctas_per_sm(const Kernel *kernel, uint32_t threads, uint64_t dynamic_shared_bytes)
{
    return device_ctas_per_sm(threads, registers_for(kernel, threads),
                              kernel->code->shared_bytes + dynamic_shared_bytes);
}

static uint64_t volume_of(Dim3 size)
{
    return (uint64_t)size.x * size.y * size.z;
}

static CudaError check_shape(const LaunchRequest *request, int device)
{
    Dim3 grid = request->grid, block = request->block;
    if (grid.x > INT32_MAX || MAX(grid.y, grid.z) > MOST_GRID_HEIGHT || !volume_of(grid) ||
        MAX(block.x, block.y) > MOST_THREADS_PER_CTA || block.z > MOST_BLOCK_DEPTH ||
        volume_of(block) - 1 >= MOST_THREADS_PER_CTA)
        return CUDA_INVALID_CONFIGURATION;
    if (volume_of(block) > kernel_most_threads(request->kernel) ||
        request->dynamic_shared_bytes > kernel_most_dynamic_shared_bytes(request->kernel, device))
        return CUDA_INVALID_VALUE;
    uint64_t resident =
        (uint64_t)emulation()->sms * kernel_ctas_per_sm(request->kernel, (uint32_t)volume_of(block),
                                                        request->dynamic_shared_bytes);
    return request->is_cooperative && volume_of(grid) > resident ? CUDA_COOPERATIVE_TOO_LARGE
                                                                 : CUDA_SUCCESS;
}

CudaError launch_make(Operation *operation, LaunchRequest request, void *const *arguments,
                      int device)
{
    if (!request.kernel)
        return CUDA_INVALID_FUNCTION;
    kernel_prepare(request.kernel);
    const KernelCode *code = request.kernel->code;
    guint count = code->entry->parameters->len;
    CudaError error = count && !arguments ? CUDA_INVALID_VALUE : check_shape(&request, device);
    if (error)
        return error;
    char *parameters = g_malloc0(code->parameter_bytes);
    for (guint i = 0; i < count; i++)
        memcpy(parameters + code->parameters[i].offset, arguments[i], code->parameters[i].bytes);
    request.parameters = g_bytes_new_take(parameters, code->parameter_bytes);
    *operation = (Operation){OPERATION_LAUNCH, .launch = request};
    return CUDA_SUCCESS;
}

static bool find_region(void *user, uint64_t address, Region *region)
{
    return allocations_find_region(((const RunningKernel *)user)->device, address, region);
}

static char *explain(void *user, uint64_t address)
{
    return allocations_explain(((const RunningKernel *)user)->device, address);
}

static uint64_t address_of(void *user, const PtxVariable *variable)
{
    const RunningKernel *running = user;
    return variable_in(running->kernel->module, variable, running->device)->range.address;
}

static uint64_t allocate(void *user, uint64_t bytes)
{
    return heap_allocate(((const RunningKernel *)user)->device, bytes);
}

static bool release(void *user, uint64_t address)
{
    return heap_release(((const RunningKernel *)user)->device, address);
}

static void print(void *user G_GNUC_UNUSED, const char *text, size_t bytes)
{
    session_print(text, bytes);
}

/* Each launch is a batch of its own to the recorder, since several may be under way. */
static void send_ops(void *user, const void *segments, size_t bytes, bool are_in_order)
{
    channel_send((Message){.kind = MESSAGE_OPS,
                           .context = ((const RunningKernel *)user)->number,
                           .are_in_order = are_in_order},
                 segments, bytes);
}

static void send_progress(const RunningKernel *running, const char *name)
{
    channel_send_texts((Message){.kind = MESSAGE_PROGRESS,
                                 .progress = {running->number, running->ended_ctas, running->ctas}},
                       (const char *const[]){name, NULL});
}

static void report_progress(void *user, uint64_t ctas)
{
    RunningKernel *running = user;
    int64_t now_us = g_get_monotonic_time();
    running->ended_ctas += ctas;
    if (now_us - running->shown_us < PROGRESS_US)
        return;
    running->shown_us = now_us;
    running->has_shown_progress = true;
    send_progress(running, running->kernel->name);
}

RunningKernel *launch_announce(const LaunchRequest *request, Message where, uint64_t now_ns)
{
    static uint64_t launches;
    const Emulation *gpu = emulation();
    Kernel *kernel = request->kernel;
    Dim3 grid = request->grid, block = request->block;
    uint32_t threads = (uint32_t)volume_of(block);
    uint32_t ctas_per_sm =
        MAX(kernel_ctas_per_sm(kernel, threads, request->dynamic_shared_bytes), 1);
    RunningKernel *running = g_new(RunningKernel, 1);
    *running =
        (RunningKernel){.kernel = kernel,
                        .device = where.device,
                        .is_recorded = selection_takes_next(kernel->name),
                        .number = launches++,
                        .ctas = volume_of(grid),
                        .resident_warps = MIN(volume_of(grid), (uint64_t)ctas_per_sm * gpu->sms) *
                                          divide_up(threads, WARP_LANES),
                        .shown_us = g_get_monotonic_time()};
    /* The heap and the kernel's variables must be allocated before the kernel's item. */
    if (kernel->code->uses_heap)
        heap_prepare(where.device, *device_limit(where.device, LIMIT_HEAP_BYTES));
    running->grid =
        grid_run_new(&(KernelLaunch){.code = kernel->code,
                                     .grid = {grid.x, grid.y, grid.z},
                                     .block = {block.x, block.y, block.z},
                                     .dynamic_shared_bytes = request->dynamic_shared_bytes,
                                     .parameters = g_bytes_get_data(request->parameters, NULL),
                                     .number = running->number,
                                     .start_ns = now_ns,
                                     .is_cooperative = request->is_cooperative,
                                     .is_recorded = running->is_recorded,
                                     .sms = gpu->sms,
                                     .ctas_per_sm = ctas_per_sm,
                                     .clock_khz = gpu->clock_khz,
                                     .threads = kernel->needs_order ? 1 : gpu->host_threads,
                                     .most_instructions_per_cta = gpu->most_instructions_per_cta,
                                     .skips_out_of_bounds = gpu->skips_out_of_bounds,
                                     .host = {running, find_region, explain, address_of, allocate,
                                              release, print, send_ops, report_progress}});
    where.kind = MESSAGE_LAUNCH;
    where.context = running->number;
    where.launch.shape = (Shape){{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}};
    where.launch.registers = registers_for(kernel, threads);
    where.launch.shared_bytes = kernel->code->shared_bytes + request->dynamic_shared_bytes;
    where.launch.is_recorded = running->is_recorded;
    session_send_touches();
    channel_send_texts(where, (const char *const[]){kernel->symbol, kernel->name, "", NULL});
    return running;
}

bool launch_run(RunningKernel *running, uint64_t *time_ns)
{
    GError *error = NULL;
    host_memory_forget();
    GridStop stop = grid_run(running->grid, &error);
    if (stop == GRID_FAILED)
        kernel_fail(running->kernel, error->message);
    if (stop == GRID_STALLED)
        return false;
    LaunchTotals totals = grid_totals(running->grid);
    running->kernel->needs_order |= grid_needs_order(running->grid);
    *time_ns += LAUNCH_NS + totals.compute_ns / running->resident_warps;
    if (running->has_shown_progress)
        send_progress(running, "");
    if (totals.skipped_lanes)
        channel_say(MESSAGE_WARNING,
                    "%.*s goes out of bounds; those reads gave 0, and those writes were left out",
                    LONGEST_WARNED_NAME, running->kernel->name);
    if (running->is_recorded)
        channel_send((Message){.kind = MESSAGE_LAUNCH_END,
                               .context = running->number,
                               .totals = {running->ctas, totals.shared_accesses,
                                          totals.shared_transactions, totals.instructions}},
                     NULL, 0);
    grid_run_free(running->grid);
    g_free(running);
    return true;
}

bool launch_spins(const RunningKernel *running)
{
    g_autofree char *description = grid_describe_spin(running->grid);
    return description;
}

void launch_fail_spinning(const RunningKernel *running)
{
    kernel_fail(running->kernel, grid_describe_spin(running->grid));
}

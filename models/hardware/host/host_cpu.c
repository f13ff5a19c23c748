#include "models/hardware/host/host_cpu.h"

enum { CPU_LINE_BYTES = 64 };

/* One thread's share of one range. */
typedef struct {
    uint64_t start, next, end;
} Cursor;

struct CpuThread {
    Event event;
    HostRun *run;
    Cursor *cursors;
    Cursor *current;
};

struct HostRun {
    Machine *machine;
    const HostAccess *access;
    uint64_t step_bytes;
    uint64_t bandwidth;
    uint32_t running;
    uint64_t end_ps;
    HostRunDone done;
    void *owner;
    Cursor *cursors;
    CpuThread threads[];
};

/* The ranges advance together, so the one that is least far along goes next. */
static Cursor *hindmost(const CpuThread *thread)
{
    Cursor *best = NULL;
    for (Cursor *cursor = thread->cursors;
         cursor < thread->cursors + thread->run->access->range_count; cursor++)
        if (cursor->next < cursor->end &&
            (!best || cursor->next - cursor->start < best->next - best->start))
            best = cursor;
    return best;
}

/* Moves to the first touch at or after `address`, and returns how many it passed. */
static uint64_t advance_to(const HostRun *run, Cursor *cursor, uint64_t address)
{
    uint64_t touches = divide_up(MIN(address, cursor->end) - cursor->next, run->step_bytes);
    cursor->next += touches * run->step_bytes;
    return touches;
}

static void report_touch(const HostRun *run, const PageLeaf *leaf, PageEntry entry,
                         uint64_t address)
{
    const Machine *machine = run->machine;
    UmsimAccess seen = {leaf->block,
                        address,
                        1,
                        page_in_block(&machine->geometry, address),
                        UMSIM_CPU,
                        entry_home(entry),
                        run->access->writes,
                        1,
                        run->access->writes ? UMSIM_STORE : UMSIM_LOAD};
    machine->hooks.observe(machine->hooks.driver, &seen);
}

/* Touches pages for as long as they are mapped alike within the block; returns the bytes moved. */
static uint64_t touch_mapped(const HostRun *run, Cursor *cursor, PageLeaf *leaf, PageEntry entry)
{
    const Machine *machine = run->machine;
    uint64_t stop = MIN(cursor->end, (cursor->next | (UMSIM_BLOCK_BYTES - 1)) + 1), touches = 0;
    while (cursor->next < stop && leaf_entry(machine, leaf, cursor->next) == entry) {
        if (machine->hooks.observe)
            report_touch(run, leaf, entry, cursor->next);
        umsim_pages_add(&leaf->used[run->access->writes],
                        page_in_block(&machine->geometry, cursor->next));
        touches +=
            advance_to(run, cursor, (cursor->next | (machine->config.host.page_bytes - 1)) + 1);
    }
    return touches * MIN(run->step_bytes, CPU_LINE_BYTES);
}

static void step(CpuThread *thread, uint64_t time_ps)
{
    HostRun *run = thread->run;
    Machine *machine = run->machine;
    Cursor *cursor = thread->current = hindmost(thread);
    if (!cursor) {
        run->end_ps = MAX(run->end_ps, time_ps);
        if (!--run->running)
            run->done(run->owner, run->end_ps);
        return;
    }
    bool writes = run->access->writes;
    PageLeaf *leaf = machine_leaf(machine, UMSIM_CPU, cursor->next);
    PageEntry entry = leaf_entry(machine, leaf, cursor->next);
    if (entry_permission(entry) < (writes ? PERMIT_WRITE : PERMIT_READ)) {
        machine->hooks.cpu_fault(machine->hooks.driver, thread, cursor->next, writes, time_ps);
        return;
    }
    uint64_t bytes = touch_mapped(run, cursor, leaf, entry);
    uint64_t carried_ps = route_stream(&machine->topology->routes[UMSIM_CPU][entry_home(entry)],
                                       writes, bytes, machine->queue->now_ps, time_ps);
    machine->progress++;
    event_schedule(machine->queue, &thread->event,
                   MAX(carried_ps, time_ps + transfer_time_ps(bytes, run->bandwidth)));
}

static void run_thread(Event *event)
{
    step(CONTAINER_OF(event, CpuThread, event), event->time_ps);
}

void cpu_thread_resume(CpuThread *thread, uint64_t copied_to, uint64_t time_ps)
{
    if (copied_to)
        advance_to(thread->run, thread->current, copied_to);
    step(thread, time_ps);
}

uint64_t cpu_thread_range_end(const CpuThread *thread)
{
    return thread->current->end;
}

/* Each thread takes one contiguous share of the touches in every range. */
static Cursor share_of(const HostRun *run, AddressRange range, uint64_t thread)
{
    uint64_t touches = divide_up(range.bytes, run->step_bytes), threads = run->access->threads;
    uint64_t start = range.address + touches * thread / threads * run->step_bytes;
    uint64_t end = range.address + touches * (thread + 1) / threads * run->step_bytes;
    return (Cursor){start, start, MIN(end, range.address + range.bytes)};
}

HostRun *host_run_start(Machine *machine, const HostAccess *access, uint64_t time_ps,
                        HostRunDone done, void *owner)
{
    const HostConfig *host = &machine->config.host;
    HostRun *run = g_malloc0(sizeof *run + access->threads * sizeof(CpuThread));
    *run = (HostRun){machine,
                     access,
                     MAX(1, access->stride_bytes),
                     MIN(host->thread_bandwidth, host->memory_bandwidth / access->threads),
                     access->threads,
                     0,
                     done,
                     owner,
                     g_new(Cursor, (size_t)access->threads * access->range_count)};
    for (uint32_t i = 0; i < access->threads; i++) {
        CpuThread *thread = &run->threads[i];
        *thread = (CpuThread){.event.run = run_thread,
                              .run = run,
                              .cursors = run->cursors + (size_t)i * access->range_count};
        for (uint32_t range = 0; range < access->range_count; range++)
            thread->cursors[range] = share_of(run, access->ranges[range], i);
        event_schedule(machine->queue, &thread->event, time_ps);
    }
    return run;
}

void host_run_free(HostRun *run)
{
    g_free(run->cursors);
    g_free(run);
}

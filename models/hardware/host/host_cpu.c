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
    HostCpu *cpu;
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

void host_cpu_init(HostCpu *cpu, const MachineSpec *spec, EventQueue *queue, const Ports *ports,
                   const Route *routes)
{
    cpu->config = &spec->config.host;
    cpu->queue = queue;
    cpu->ports = ports;
    cpu->routes = routes;
    page_table_init(&cpu->page_table, UMSIM_CPU, spec, &ports->driver);
}

void host_cpu_clear(HostCpu *cpu)
{
    page_table_clear(&cpu->page_table);
}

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
    uint64_t bytes = MIN(address, cursor->end) - cursor->next;
    uint64_t touches = run->step_bytes == 1 ? bytes : divide_up(bytes, run->step_bytes);
    cursor->next += touches * run->step_bytes;
    return touches;
}

static void report_touch(const HostRun *run, const PageLeaf *leaf, Pte pte, uint64_t address)
{
    const HostCpu *cpu = run->cpu;
    UmsimAccess seen = {leaf->block,
                        address,
                        1,
                        page_in_block(&cpu->page_table.geometry, address),
                        UMSIM_CPU,
                        pte_home(pte),
                        run->access->writes,
                        1,
                        .kind = run->access->writes ? UMSIM_STORE : UMSIM_LOAD};
    ports_report_access(cpu->ports, &seen);
}

/* Touches pages for as long as they are mapped alike within the block; returns the bytes moved. */
static uint64_t touch_mapped(const HostRun *run, Cursor *cursor, PageLeaf *leaf, Pte pte)
{
    const HostCpu *cpu = run->cpu;
    uint64_t stop = MIN(cursor->end, (cursor->next | (UMSIM_BLOCK_BYTES - 1)) + 1), touches = 0;
    if (!cpu->ports->observer_count && run->step_bytes <= cpu->config->page_bytes) {
        const PageGeometry *geometry = &cpu->page_table.geometry;
        unsigned first = page_in_block(geometry, cursor->next);
        stop = MIN(stop, (cursor->next & ~(UMSIM_BLOCK_BYTES - 1)) +
                             leaf_end_of_run(leaf, geometry, first) * geometry->page_bytes);
        touches = advance_to(run, cursor, stop);
        UmsimPages *bits = &leaf->access_bits[run->access->writes];
        *bits = umsim_pages_or(
            *bits,
            umsim_pages_range(first, page_in_block(geometry, cursor->next - run->step_bytes) + 1));
    }
    while (cursor->next < stop && leaf_pte(leaf, &cpu->page_table.geometry, cursor->next) == pte) {
        if (cpu->ports->observer_count)
            report_touch(run, leaf, pte, cursor->next);
        umsim_pages_add(&leaf->access_bits[run->access->writes],
                        page_in_block(&cpu->page_table.geometry, cursor->next));
        touches += advance_to(run, cursor, (cursor->next | (cpu->config->page_bytes - 1)) + 1);
    }
    return touches * MIN(run->step_bytes, CPU_LINE_BYTES);
}

static void step(CpuThread *thread, uint64_t time_ps)
{
    HostRun *run = thread->run;
    HostCpu *cpu = run->cpu;
    Cursor *cursor = thread->current = hindmost(thread);
    if (!cursor) {
        run->end_ps = MAX(run->end_ps, time_ps);
        if (!--run->running)
            run->done(run->owner, run->end_ps);
        return;
    }
    bool writes = run->access->writes;
    PageLeaf *leaf = page_table_leaf(&cpu->page_table, cursor->next);
    Pte pte = leaf_pte(leaf, &cpu->page_table.geometry, cursor->next);
    if (pte_permission(pte) < (writes ? PERMIT_WRITE : PERMIT_READ)) {
        cpu->ports->driver.cpu_fault(cpu->ports->driver.driver, thread, cursor->next, writes,
                                     time_ps);
        return;
    }
    uint64_t bytes = touch_mapped(run, cursor, leaf, pte);
    uint64_t carried_ps =
        route_stream(&cpu->routes[pte_home(pte)], writes, bytes, cpu->queue->now_ps, time_ps);
    uint64_t bandwidth = pte_home(pte) == UMSIM_CPU
                             ? run->bandwidth
                             : MIN(run->bandwidth, cpu->config->thread_remote_bandwidth);
    cpu->queue->progress++;
    event_schedule(cpu->queue, &thread->event,
                   MAX(carried_ps, time_ps + transfer_time_ps(bytes, bandwidth)));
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

HostRun *host_run_start(HostCpu *cpu, const HostAccess *access, uint64_t time_ps, HostRunDone done,
                        void *owner)
{
    const HostConfig *host = cpu->config;
    HostRun *run = g_malloc0(sizeof *run + access->threads * sizeof(CpuThread));
    *run = (HostRun){cpu,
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
        event_schedule(cpu->queue, &thread->event, time_ps);
    }
    return run;
}

void host_run_free(HostRun *run)
{
    g_free(run->cursors);
    g_free(run);
}

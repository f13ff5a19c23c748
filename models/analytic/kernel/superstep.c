#include "models/analytic/kernel/superstep.h"

#include "models/analytic/profile/cache_filter.h"
#include "sim/engine/address_map.h"

enum { LINES_PER_PAGE = 4096 / LINE_BYTES };

typedef struct {
    const AnalyticTarget *target;
    const SuperstepVisitor *visitor;
    bool is_timed;
    L1Filter l1[TRACE_MOST_GPUS];
    Cache l2[TRACE_MOST_GPUS];
    AddressMap homes; /* a page's GPU, counted from 1 */
    GArray *counts;
    GpuCounts *superstep;
    unsigned gpu;
    /* Of the access being counted. */
    uint32_t sm;
    OpKind kind;
    MemoryLevel reach;
} Counter;

static unsigned home_of_line(Counter *counter, uint64_t line)
{
    void *home = address_map_find(&counter->homes, line / LINES_PER_PAGE);
    if (!home)
        address_map_insert(&counter->homes, line / LINES_PER_PAGE,
                           home = GUINT_TO_POINTER(counter->gpu + 1));
    return GPOINTER_TO_UINT(home) - 1;
}

static inline void count_line(void *user, uint64_t line, unsigned sectors)
{
    Counter *counter = user;
    GpuCounts *counts = &counter->superstep[counter->gpu];
    bool is_load = counter->kind == OP_READ;
    counts->lines++;
    counts->bytes[LEVEL_L1] += sector_count(sectors) * SECTOR_BYTES;
    counts->stored_bytes += is_load ? 0 : sector_count(sectors) * SECTOR_BYTES;
    sectors = l1_filter_pass(&counter->l1[counter->gpu], counter->sm, counter->kind, line, sectors);
    if (!sectors)
        return;
    if (counter->visitor->line_past_l1)
        counter->visitor->line_past_l1(counter->visitor->user, counter->gpu, counter->kind, line,
                                       sectors);
    unsigned home = counter->target->gpus > 1 ? home_of_line(counter, line) : 0, displaced = 0;
    double bytes = sector_count(sectors) * SECTOR_BYTES;
    if (home != counter->gpu) {
        counts->link_bytes[!is_load] += bytes;
        counter->superstep[home].link_bytes[is_load] += bytes;
    }
    unsigned missing = cache_access(&counter->l2[home], line, sectors, &displaced);
    counts->bytes[LEVEL_L2] += bytes;
    counter->superstep[home].bytes[LEVEL_MEMORY] += sector_count(missing) * SECTOR_BYTES;
    counter->reach = MAX(counter->reach, missing ? LEVEL_MEMORY : LEVEL_L2);
}

static void count_ops(void *user, uint32_t slot, OpSpan ops)
{
    Counter *counter = user;
    GpuCounts *counts = &counter->superstep[counter->gpu];
    const GpuConfig *gpu = &counter->target->hardware->gpu;
    MemoryLevel farthest = LEVEL_L1;
    double loads = 0;
    bool has_missed = false;
    uint64_t last_pc = 0;
    counter->sm = slot % (uint32_t)gpu->sms;
    for (const TraceOp *op = ops.next; op != ops.end; op++) {
        if (has_missed && op->kind != OP_COMPUTE &&
            (op->kind != OP_READ || (counter->is_timed && op->pc <= last_pc))) {
            counts->uncached_waits++;
            has_missed = false;
        }
        if (loads > 0 && op->kind != OP_READ && op->kind != OP_COMPUTE) {
            counts->waits[farthest]++;
            farthest = LEVEL_L1;
            loads = 0;
        }
        counts->compute_ns += op->kind == OP_COMPUTE ? (double)op->compute_ns : 0;
        counts->barriers += op->kind == OP_BAR;
        if (!op_is_access(op))
            continue;
        counter->kind = op->kind;
        counter->reach = LEVEL_L1;
        op_visit_lines(op, count_line, counter);
        counts->accesses[counter->reach]++;
        counts->stores += op->kind != OP_READ;
        loads += op->kind == OP_READ;
        has_missed |= op->kind != OP_WRITE && counter->reach != LEVEL_L1;
        last_pc = op->pc;
        farthest = op->kind == OP_READ ? MAX(farthest, counter->reach) : farthest;
    }
    /* The span's end is not a wait; but a warp can have only so many loads in flight. */
    counts->waits[farthest] += loads / (double)gpu->loads_in_flight;
    counts->uncached_waits += has_missed;
}

static void begin_round(void *user, unsigned gpu)
{
    ((Counter *)user)->gpu = gpu;
}

static void begin_superstep(void *user)
{
    Counter *counter = user;
    guint first = counter->counts->len;
    g_array_set_size(counter->counts, first + counter->target->gpus);
    counter->superstep = &g_array_index(counter->counts, GpuCounts, first);
}

static void apportion_launch(const Counter *counter, const TraceItem *kernel)
{
    const AnalyticTarget *target = counter->target;
    GpuCounts *counts = &g_array_index(counter->counts, GpuCounts, 0);
    const GpuConfig *gpu = &target->hardware->gpu;
    double all = 0;
    for (guint i = 0; i < counter->counts->len; i++)
        all += sum_of_levels(counts[i].accesses);
    for (guint i = 0; i < counter->counts->len; i++) {
        uint64_t first = 0, end = 0;
        target_share_of_ctas(target, kernel, i % target->gpus, &first, &end);
        counts[i].share_of_launch =
            all > 0 ? sum_of_levels(counts[i].accesses) / all : 1.0 / counter->counts->len;
        counts[i].resident_warps =
            (double)(MIN(end - first, gpu->sms * resident_ctas_per_sm(gpu, &kernel->launch)) *
                     launch_warps_per_cta(&kernel->launch));
    }
}

bool supersteps_visit(const Trace *trace, const AnalyticTarget *target,
                      const SuperstepVisitor *visitor, GError **error)
{
    g_autoptr(GArray) counts = g_array_new(FALSE, TRUE, sizeof(GpuCounts));
    Counter counter = {.target = target, .visitor = visitor, .counts = counts};
    const CacheConfig *cache = &target->hardware->cache;
    address_map_init(&counter.homes);
    for (unsigned gpu = 0; gpu < target->gpus; gpu++) {
        counter.l1[gpu] = l1_filter_new(target->hardware);
        counter.l2[gpu] =
            cache_new(cache_shape(cache->l2_bytes * cache->l2_distinct_share / MILLIONTHS));
    }
    OrderVisitor order = {&counter, begin_round, count_ops, begin_superstep};
    bool readable = true;
    for (size_t i = 0; readable && i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        if (item->kind != ITEM_KERNEL) {
            if (visitor->other_item)
                visitor->other_item(visitor->user, item);
            continue;
        }
        counter.is_timed = item->launch.native_ns > 0;
        for (unsigned gpu = 0; gpu < target->gpus; gpu++)
            l1_filter_begin_launch(&counter.l1[gpu], &item->launch);
        g_array_set_size(counts, 0);
        begin_superstep(&counter);
        readable = access_order_visit(target, item, &order, error);
        apportion_launch(&counter, item);
        visitor->launch(visitor->user, item, &g_array_index(counts, GpuCounts, 0),
                        counts->len / target->gpus);
    }
    for (unsigned gpu = 0; gpu < target->gpus; gpu++) {
        l1_filter_clear(&counter.l1[gpu]);
        g_free(counter.l2[gpu].sets);
    }
    address_map_clear(&counter.homes, NULL);
    return readable;
}

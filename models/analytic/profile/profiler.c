#include "models/analytic/profile/profiler.h"

#include "models/analytic/profile/page_index.h"
#include "models/hardware/fabric/topology.h"

enum { PAGE_BYTES = 4096, LEAF_BYTES = PAGES_PER_LEAF * PAGE_BYTES };

typedef struct {
    ReuseStack stacks[GRANULES];
    uint32_t round, previous_round;
} ProfiledGpu;

/* Rounds are numbered from 1 through the whole program, so a stamp also tells the launch. */
struct Profiler {
    AccessProfile *profile;
    PageIndex index;
    uint32_t round, first_round_of_launch;
    unsigned gpu;
    const char *kernel;
    GPtrArray *in_launch; /* LiveAllocation */
    uint64_t capacities[GRANULES];
    ProfiledGpu gpus[TRACE_MOST_GPUS];
};

static AllocationPattern *allocation_pattern_new(const char *name, AddressRange range,
                                                 MemoryKind kind)
{
    AllocationPattern *pattern = g_new0(AllocationPattern, 1);
    pattern->name = name ? g_strdup(name) : g_strdup_printf("0x%" PRIx64, range.address);
    pattern->range = range;
    pattern->kind = kind;
    return pattern;
}

Profiler *profiler_new(ProfileSource source, unsigned gpus, uint64_t gpu_memory_bytes)
{
    Profiler *profiler = g_new0(Profiler, 1);
    profiler->profile = g_new(AccessProfile, 1);
    *profiler->profile = (AccessProfile){.source = source,
                                         .gpus = gpus,
                                         .gpu_memory_bytes = gpu_memory_bytes,
                                         .allocations = g_ptr_array_new_with_free_func(g_free),
                                         .names = g_string_chunk_new(1024)};
    page_index_init(&profiler->index,
                    allocation_pattern_new("(unallocated)", (AddressRange){0}, MEMORY_MANAGED));
    profiler->in_launch = g_ptr_array_new();
    profiler->kernel = "(unknown)";
    profiler->first_round_of_launch = 1;
    for (Granule granule = 0; granule < GRANULES; granule++)
        profiler->capacities[granule] = gpu_memory_bytes >> granule_shift(granule);
    return profiler;
}

static void end_launch(Profiler *profiler)
{
    for (guint i = 0; i < profiler->in_launch->len; i++) {
        LiveAllocation *allocation = profiler->in_launch->pdata[i];
        for (Trend *trend = allocation->trends;
             trend < allocation->trends + profiler->profile->gpus; trend++) {
            if (trend->count > 0)
                allocation->counts->linear_visits += trend->count * trend_linearity(trend);
            *trend = (Trend){0};
        }
    }
    g_ptr_array_set_size(profiler->in_launch, 0);
    profiler->first_round_of_launch = profiler->round + 1;
}

AccessProfile *profiler_finish(Profiler *profiler)
{
    AccessProfile *profile = profiler->profile;
    end_launch(profiler);
    AllocationPattern *stand_in = profiler->index.stand_in.pattern;
    if (stand_in->kernels) {
        g_ptr_array_add(profile->allocations, stand_in);
    } else {
        g_free(stand_in->name);
        g_free(stand_in);
    }
    for (guint i = 0; i < profile->allocations->len; i++) {
        AllocationPattern *allocation = profile->allocations->pdata[i];
        for (guint k = 0; allocation->kernels && k < allocation->kernels->len; k++)
            pattern_counts_merge(&allocation->counts,
                                 &((KernelPattern *)allocation->kernels->pdata[k])->counts);
        pattern_counts_merge(&profile->counts, &allocation->counts);
    }
    for (unsigned gpu = 0; gpu < profile->gpus; gpu++)
        for (Granule granule = 0; granule < GRANULES; granule++) {
            ReuseStack *stack = &profiler->gpus[gpu].stacks[granule];
            profile->peak_bytes[gpu][granule] = (uint64_t)stack->peak_count
                                                << granule_shift(granule);
            reuse_stack_clear(stack);
        }
    page_index_clear(&profiler->index);
    g_ptr_array_unref(profiler->in_launch);
    g_free(profiler);
    return profile;
}

void profiler_allocate(Profiler *profiler, const char *name, AddressRange range, MemoryKind kind)
{
    AllocationPattern *pattern = allocation_pattern_new(name, range, kind);
    g_ptr_array_add(profiler->profile->allocations, pattern);
    page_index_allocate(&profiler->index, pattern);
}

static void forget_granule(void *user, Granule granule, uint32_t id)
{
    Profiler *profiler = user;
    for (unsigned gpu = 0; gpu < profiler->profile->gpus; gpu++)
        reuse_stack_forget(&profiler->gpus[gpu].stacks[granule], id);
}

void profiler_free(Profiler *profiler, uint64_t address)
{
    end_launch(profiler);
    page_index_free(&profiler->index, address, forget_granule, profiler);
}

/* `origin` is where the stride counts from. */
static void cpu_takes_pages(const Profiler *profiler, const LiveAllocation *allocation,
                            const HostAccess *access, uint64_t origin, uint64_t first, uint64_t end)
{
    uint64_t stride = MAX(access->stride_bytes, 1);
    for (uint64_t address = first; allocation->parts;) {
        address = origin + divide_up(address - origin, stride) * stride;
        if (address >= end)
            return;
        LeafPart *part = page_index_part_of(&profiler->index, allocation, address / LEAF_BYTES);
        if (part) {
            PageState *page = &part->pages[address / PAGE_BYTES % PAGES_PER_LEAF];
            page->holder = HELD_BY_CPU;
            page->copies = access->writes ? 0 : page->copies;
        }
        address = (address | (part ? PAGE_BYTES - 1 : LEAF_BYTES - 1)) + 1;
    }
}

void profiler_cpu_access(Profiler *profiler, const HostAccess *access)
{
    for (const AddressRange *range = access->ranges; range < access->ranges + access->range_count;
         range++) {
        uint64_t range_end = range->address + range->bytes;
        for (GTreeNode *node =
                 g_tree_lower_bound(profiler->index.live, &(AddressRange){range->address, 1});
             node; node = g_tree_node_next(node)) {
            const LiveAllocation *allocation = g_tree_node_value(node);
            uint64_t first = MAX(range->address, allocation->range.address);
            uint64_t end = MIN(range_end, allocation->range.address + allocation->range.bytes);
            if (first >= end)
                break;
            AllocationPattern *pattern = allocation->pattern;
            *(access->writes ? &pattern->cpu_written_bytes : &pattern->cpu_read_bytes) +=
                end - first;
            cpu_takes_pages(profiler, allocation, access, range->address, first, end);
        }
    }
}

void profiler_begin_launch(Profiler *profiler, const char *kernel)
{
    end_launch(profiler);
    profiler->kernel = g_string_chunk_insert_const(profiler->profile->names, kernel);
    profiler->profile->launches++;
}

void profiler_begin_round(Profiler *profiler, unsigned gpu)
{
    profiler->gpu = gpu;
    profiler->gpus[gpu].previous_round = profiler->gpus[gpu].round;
    profiler->gpus[gpu].round = ++profiler->round;
    profiler->profile->rounds++;
}

static void join_launch(Profiler *profiler, LiveAllocation *allocation)
{
    if (!allocation->trends) {
        allocation->trends = g_new0(Trend, profiler->profile->gpus);
        allocation->kernels_by_name = g_hash_table_new(NULL, NULL);
        allocation->pattern->kernels = g_ptr_array_new_with_free_func(g_free);
    }
    KernelPattern *kernel = g_hash_table_lookup(allocation->kernels_by_name, profiler->kernel);
    if (!kernel) {
        kernel = g_new0(KernelPattern, 1);
        kernel->kernel = profiler->kernel;
        g_hash_table_insert(allocation->kernels_by_name, GSIZE_TO_POINTER((gsize)profiler->kernel),
                            kernel);
        g_ptr_array_add(allocation->pattern->kernels, kernel);
    }
    allocation->counts = &kernel->counts;
    allocation->counts->launches++;
    g_ptr_array_add(profiler->in_launch, allocation);
}

static inline void mark_page(LiveAllocation *allocation, PageState *page, PageMark mark)
{
    uint8_t bit = (uint8_t)(1U << mark);
    allocation->counts->pages[mark] += !(page->launch_marks & bit);
    allocation->pattern->pages[mark] += !(page->marks & bit);
    page->launch_marks |= bit;
    page->marks |= bit;
}

static void note_extent(Profiler *profiler, LeafPart *part)
{
    LiveAllocation *allocation = part->allocation;
    BlockPart *block = part->block_part;
    uint32_t round = profiler->round, first_round = profiler->first_round_of_launch;
    if (allocation->round < first_round)
        join_launch(profiler, allocation);
    PatternCounts *counts = allocation->counts;
    counts->rounds += allocation->round != round;
    counts->block_visits += block->round != round;
    if (block->round < first_round)
        counts->block_bytes += block->bytes;
    if (part->round < first_round)
        counts->leaf_bytes += part->range.bytes ? part->range.bytes : LEAF_BYTES;
    allocation->round = block->round = part->round = round;
}

static void note_sharing(LiveAllocation *allocation, PageState *page, unsigned gpu)
{
    uint32_t self = UINT32_C(1) << gpu;
    if (!page->gpus) {
        page->home = (uint8_t)gpu;
    } else if (page->holder == HELD_BY_CPU) {
        mark_page(allocation, page, PAGE_BACK_FROM_CPU);
    } else if (page->holder != gpu) {
        allocation->counts->handovers++;
        allocation->counts->copy_fetches += !(page->copies & self);
    }
    page->holder = (uint8_t)gpu;
    page->gpus |= self;
    page->launch_gpus |= self;
    page->copies |= self;
    if (page->gpus != self)
        mark_page(allocation, page, PAGE_SHARED);
    if (page->launch_gpus != self && page->launch_marks & 1U << PAGE_WRITTEN)
        mark_page(allocation, page, PAGE_CONTENDED);
}

static void note_write(LiveAllocation *allocation, PageState *page, uint32_t self)
{
    mark_page(allocation, page, PAGE_WRITTEN);
    if (page->copies != self)
        mark_page(allocation, page, PAGE_INVALIDATED);
    if (page->launch_gpus != self)
        mark_page(allocation, page, PAGE_CONTENDED);
    page->copies = self;
}

G_GNUC_NO_INLINE static void visit(Profiler *profiler, LeafPart *part, uint64_t page_number)
{
    uint32_t index = page_number % PAGES_PER_LEAF;
    PageState *page = &part->pages[index];
    LiveAllocation *allocation = part->allocation;
    ProfiledGpu *gpu = &profiler->gpus[profiler->gpu];
    if (part->round != profiler->round)
        note_extent(profiler, part);
    PatternCounts *counts = allocation->counts;
    bool is_new_to_launch = page->round < profiler->first_round_of_launch;
    if (is_new_to_launch) {
        page->launch_lines = page->launch_gpus = page->launch_marks = 0;
        mark_page(allocation, page, PAGE_TOUCHED);
    }
    counts->visits++;
    counts->returns +=
        page->gpus >> profiler->gpu & 1 && (is_new_to_launch || page->round < gpu->previous_round);
    page->round = profiler->round;
    note_sharing(allocation, page, profiler->gpu);
    counts->regular_visits += trend_add(&allocation->trends[profiler->gpu], page_number);
    uint32_t ids[GRANULES] = {part->leaf_id * PAGES_PER_LEAF + index, part->leaf_id,
                              part->block_part->block->id};
    for (Granule granule = 0; granule < GRANULES; granule++) {
        uint32_t distance = reuse_stack_touch(&gpu->stacks[granule], ids[granule]);
        reuse_histogram_add(&counts->reuse[granule], distance);
        counts->misses[granule] +=
            distance == REUSE_FIRST_TOUCH || distance >= profiler->capacities[granule];
    }
}

/* The bytes from `first` to `last` lie in one page. */
static inline PatternCounts *touch(Profiler *profiler, OpKind kind, uint64_t first, uint64_t last,
                                   uint64_t slack_bytes)
{
    LeafPart *part = page_index_find(&profiler->index, first, slack_bytes);
    PageState *page = &part->pages[first / PAGE_BYTES % PAGES_PER_LEAF];
    if (page->round != profiler->round)
        visit(profiler, part, first / PAGE_BYTES);
    PatternCounts *counts = part->allocation->counts;
    uint32_t self = UINT32_C(1) << profiler->gpu;
    if (kind != OP_READ && (page->copies != self || !(page->launch_marks & 1U << PAGE_WRITTEN)))
        note_write(part->allocation, page, self);
    uint32_t first_line = first % PAGE_BYTES / LINE_BYTES,
             last_line = last % PAGE_BYTES / LINE_BYTES;
    uint32_t lines = (UINT32_C(2) << last_line) - (UINT32_C(1) << first_line);
    for (uint32_t fresh = lines & ~page->launch_lines; fresh; fresh &= fresh - 1)
        counts->line_bytes += LINE_BYTES;
    page->launch_lines |= lines;
    uint64_t bytes = (last | (SECTOR_BYTES - 1)) + 1 - (first & ~(uint64_t)(SECTOR_BYTES - 1));
    counts->bytes[kind] += bytes;
    counts->foreign_bytes += page->home != profiler->gpu ? bytes : 0;
    counts->requests += last_line - first_line + 1;
    return counts;
}

G_GNUC_NO_INLINE static void add_runs(Profiler *profiler, const TraceOp *op)
{
    TraceRun storage;
    uint32_t run_count = 0;
    const TraceRun *runs = op_runs(op, &storage, &run_count);
    uint64_t last_page = UINT64_MAX;
    for (const TraceRun *run = runs; run < runs + run_count; run++)
        for (uint32_t piece = 0; piece < run->count; piece++) {
            uint64_t address = run_piece_start(run, piece), end = address + run->bytes;
            for (; address < end; address = (address | (PAGE_BYTES - 1)) + 1) {
                PatternCounts *counts =
                    touch(profiler, op->kind, address, MIN(end - 1, address | (PAGE_BYTES - 1)),
                          SECTOR_BYTES);
                counts->accesses += last_page == UINT64_MAX;
                counts->page_touches += address / PAGE_BYTES != last_page;
                last_page = address / PAGE_BYTES;
            }
        }
}

void profiler_ops(Profiler *profiler, OpSpan ops)
{
    for (const TraceOp *op = ops.next; op != ops.end; op++) {
        if (!op_is_access(op))
            continue;
        if (op->has_runs || op->address % PAGE_BYTES + op->size > PAGE_BYTES) {
            add_runs(profiler, op);
            continue;
        }
        PatternCounts *counts =
            touch(profiler, op->kind, op->address, op->address + op->size - 1, SECTOR_BYTES);
        counts->accesses++;
        counts->page_touches++;
    }
}

void profiler_fault(Profiler *profiler, uint64_t address, OpKind kind)
{
    address &= ~(uint64_t)(PAGE_BYTES - 1);
    PatternCounts *counts = touch(profiler, kind, address, address + PAGE_BYTES - 1, PAGE_BYTES);
    counts->accesses++;
    counts->page_touches++;
}

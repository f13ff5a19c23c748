#include "traces/footprint.h"

#include "sim/engine/address_map.h"
#include "traces/stated_summary.h"

enum { BLOCK_SHIFT = 21, CTAS_STATED_TOGETHER = 1024 };

/* Between frees that come more often, going through the allocations would cost more than it saves.
 */
enum { FEWEST_KERNELS_TO_SPARE = 16 };

typedef struct {
    bool counted;
} Block;

typedef struct {
    AddressMap blocks;
    GTree *live; /* AddressRange */
    uint64_t count;
    GPtrArray *kernels; /* since the last free, each with another body */
    uint64_t untouched; /* an address below which all live allocations are counted */
} Footprint;

static inline void touch(Footprint *footprint, uint64_t address, uint64_t bytes)
{
    for (uint64_t number = address >> BLOCK_SHIFT; number <= (address + bytes - 1) >> BLOCK_SHIFT;
         number++) {
        Block *block = address_map_find(&footprint->blocks, number);
        if (G_UNLIKELY(!block))
            address_map_insert(&footprint->blocks, number, block = g_new0(Block, 1));
        footprint->count += !block->counted;
        block->counted = true;
    }
}

static void touch_ops(void *user, uint64_t cta G_GNUC_UNUSED, uint32_t warp G_GNUC_UNUSED,
                      OpSpan ops)
{
    for (const TraceOp *op = ops.next; op != ops.end; op++) {
        if (op_is_access(op) && !op->has_runs)
            touch(user, op->address, op->size);
        for (uint32_t run = 0; op->has_runs && run < op->size; run++)
            for (uint32_t piece = 0; piece < op->runs[run].count; piece++)
                touch(user, run_piece_start(&op->runs[run], piece), op->runs[run].bytes);
    }
}

static void touch_stated(Footprint *footprint, const KernelBody *body)
{
    StatedStep step = {0};
    for (uint64_t cta = 0; cta < body->counts.ctas; cta += CTAS_STATED_TOGETHER) {
        GroupPosition at = {cta, MIN(CTAS_STATED_TOGETHER, body->counts.ctas - cta), 0};
        for (bool has_more = true; has_more; at.step++) {
            stated_step_restart(&step);
            has_more = body->state_step(body, &at, &step);
            for (uint32_t i = 0; i < step.row_count; i++) {
                const StatedRows *rows = &step.rows[i];
                uint64_t count = MAX(rows->rows, 1);
                /* Rows this close together leave out no block between them. */
                if (rows->stride_bytes <= UINT64_C(1) << BLOCK_SHIFT)
                    touch(footprint, rows->address,
                          (count - 1) * rows->stride_bytes + rows->row_bytes);
                else
                    for (uint64_t row = 0; row < count; row++)
                        touch(footprint, rows->address + row * rows->stride_bytes, rows->row_bytes);
            }
        }
    }
    stated_step_clear(&step);
}

static bool touch_kernel(Footprint *footprint, const TraceItem *kernel, BlockLister lister,
                         GError **error)
{
    const KernelBody *body = kernel->launch.body;
    BlockList list = {0};
    if (body->state_step)
        touch_stated(footprint, body);
    else if (!lister.list)
        return body_visit(body, touch_ops, footprint, error);
    else if (!lister.list(lister.user, kernel, &list, error))
        return false;
    for (uint64_t i = 0; i < list.count; i++)
        touch(footprint, list.numbers[i] << BLOCK_SHIFT, 1);
    return true;
}

static bool is_counted(const Footprint *footprint, uint64_t address)
{
    const Block *block = address_map_find(&footprint->blocks, address >> BLOCK_SHIFT);
    return block && block->counted;
}

static bool covers_allocations(Footprint *footprint)
{
    for (GTreeNode *node =
             g_tree_lower_bound(footprint->live, &(AddressRange){footprint->untouched, 1});
         node; node = g_tree_node_next(node)) {
        const AddressRange *range = g_tree_node_key(node);
        for (uint64_t *at = &footprint->untouched;
             (*at = MAX(*at, range->address)) - range->address < range->bytes;
             *at = (*at | ((UINT64_C(1) << BLOCK_SHIFT) - 1)) + 1)
            if (!is_counted(footprint, *at))
                return false;
    }
    return true;
}

/* Their order does not matter. A long loop has mostly touched all its memory in its first or its
 * last round, so they are taken from both ends. */
static bool touch_kernels(Footprint *footprint, BlockLister lister, GError **error)
{
    GPtrArray *kernels = footprint->kernels;
    footprint->untouched = 0;
    bool is_covered = false;
    for (guint i = 0; i < kernels->len; i++) {
        const TraceItem *kernel = kernels->pdata[i % 2 ? kernels->len - 1 - i / 2 : i / 2];
        if (is_covered && kernel->launch.body->keeps_to_allocations)
            continue;
        if (!touch_kernel(footprint, kernel, lister, error))
            return false;
        is_covered = is_covered ||
                     (kernels->len >= FEWEST_KERNELS_TO_SPARE && covers_allocations(footprint));
    }
    g_ptr_array_set_size(kernels, 0);
    return true;
}

static void release(Footprint *footprint, uint64_t address)
{
    const AddressRange *freed = g_tree_lookup(footprint->live, &(AddressRange){address, 1});
    g_tree_remove(footprint->live, freed);
    for (uint64_t number = address >> BLOCK_SHIFT;
         number <= (address + freed->bytes - 1) >> BLOCK_SHIFT; number++) {
        Block *block = address_map_find(&footprint->blocks, number);
        if (block && block->counted &&
            !g_tree_lookup(footprint->live, &(AddressRange){number << BLOCK_SHIFT, 2 * MIB})) {
            block->counted = false;
            footprint->count--;
        }
    }
}

static bool measure(const Trace *trace, BlockLister lister, uint64_t *peak, GError **error)
{
    g_autoptr(GTree) live = g_tree_new(address_ranges_compare);
    g_autoptr(GHashTable) seen_bodies = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    Footprint footprint = {.live = live, .kernels = kernels};
    address_map_init(&footprint.blocks);
    bool readable = true;
    for (size_t i = 0; readable && i < trace->items->len; i++) {
        TraceItem *item = trace_at(trace, i);
        if (item->kind == ITEM_ALLOC) {
            g_tree_insert(live, &item->range, &item->range);
        } else if (item->kind == ITEM_FREE) {
            readable = touch_kernels(&footprint, lister, error);
            *peak = MAX(*peak, footprint.count);
            release(&footprint, item->range.address);
            g_hash_table_remove_all(seen_bodies);
        } else if (item->kind == ITEM_KERNEL &&
                   g_hash_table_add(seen_bodies, GSIZE_TO_POINTER((gsize)item->launch.body))) {
            g_ptr_array_add(kernels, item);
        }
    }
    readable = readable && touch_kernels(&footprint, lister, error);
    *peak = MAX(*peak, footprint.count);
    address_map_clear(&footprint.blocks, g_free);
    return readable;
}

bool trace_peak_live_blocks(const Trace *trace, uint64_t *blocks, GError **error)
{
    return trace_peak_live_blocks_by(trace, (BlockLister){0}, blocks, error);
}

bool trace_peak_live_blocks_by(const Trace *trace, BlockLister lister, uint64_t *blocks,
                               GError **error)
{
    TraceMemo *memo = trace->memo;
    g_mutex_lock(&memo->lock);
    if (!memo->knows_peak_blocks)
        memo->knows_peak_blocks = measure(trace, lister, &memo->peak_blocks, error);
    *blocks = memo->peak_blocks;
    bool known = memo->knows_peak_blocks;
    g_mutex_unlock(&memo->lock);
    return known;
}

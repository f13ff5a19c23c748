#include "studies/advise/usage.h"

#include "models/analytic/profile/cache_filter.h"
#include "studies/advise/hints.h"

#include <string.h>

enum { RECENT_SLOTS = 256, PIECES_WANTED = 64 };

typedef struct {
    const AnalyticTarget *target;
    GTree *live; /* from an item's range to its Usage */
    Usage *recent[RECENT_SLOTS];
    L1Filter l1[TRACE_MOST_GPUS];
    uint64_t launch;
    unsigned gpu;
    uint32_t sm;
    OpKind kind;
} Survey;

static void usage_free(void *data)
{
    Usage *usage = data;
    g_free(usage->traffic);
    g_array_unref(usage->uses);
    g_free(usage);
}

static void stretch_cover(Stretch *stretch, uint64_t first, uint64_t end)
{
    *stretch = (Stretch){stretch->end ? MIN(stretch->first, first) : first, MAX(stretch->end, end)};
}

static Use *current_use(const Survey *survey, Usage *usage)
{
    Use *uses = &g_array_index(usage->uses, Use, 0);
    guint count = usage->uses->len, first = count;
    for (; first && uses[first - 1].launch == survey->launch; first--)
        if (uses[first - 1].gpu == survey->gpu)
            return &uses[first - 1];
    Use use = {
        survey->launch, survey->gpu, {0}, first < count ? uses[first].from_cpu : usage->from_cpu};
    usage->from_cpu = (Stretch){0};
    usage->gpus |= UINT32_C(1) << survey->gpu;
    if (!usage->traffic)
        usage->traffic = g_new0(float, usage->pieces * survey->target->gpus);
    return &g_array_index(g_array_append_val(usage->uses, use), Use, count);
}

static inline void note_line(void *user, uint64_t line, unsigned sectors)
{
    Survey *survey = user;
    sectors = l1_filter_pass(&survey->l1[survey->gpu], survey->sm, survey->kind, line, sectors);
    if (!sectors)
        return;
    uint64_t address = line * LINE_BYTES + (uint64_t)__builtin_ctz(sectors) * SECTOR_BYTES;
    Usage **slot = &survey->recent[hash_quick(address >> 20) % RECENT_SLOTS], *usage = *slot;
    if (!usage || address - usage->item->range.address >= usage->item->range.bytes)
        usage = *slot = g_tree_lookup(survey->live, &(AddressRange){address, 1});
    if (!usage)
        return;
    uint64_t offset = address - usage->item->range.address;
    unsigned bytes = sector_count(sectors) * SECTOR_BYTES;
    stretch_cover(&current_use(survey, usage)->touched, offset,
                  MIN(offset + LINE_BYTES, usage->item->range.bytes));
    usage->traffic[(offset >> __builtin_ctzll(usage->piece_bytes)) * survey->target->gpus +
                   survey->gpu] += (float)bytes;
    usage->total_traffic += bytes;
    usage->is_written |= survey->kind != OP_READ;
}

static void note_ops(void *user, uint32_t slot, OpSpan ops)
{
    Survey *survey = user;
    survey->sm = slot % (uint32_t)survey->target->hardware->gpu.sms;
    for (const TraceOp *op = ops.next; op != ops.end; op++) {
        survey->kind = op->kind;
        if (op_is_access(op))
            op_visit_lines(op, note_line, survey);
    }
}

static void begin_round(void *user, unsigned gpu)
{
    ((Survey *)user)->gpu = gpu;
}

static void note_host_access(const Survey *survey, const HostAccess *access)
{
    for (const AddressRange *range = access->ranges; range < access->ranges + access->range_count;
         range++) {
        uint64_t end = range->address + range->bytes;
        for (GTreeNode *node = g_tree_lower_bound(survey->live, &(AddressRange){range->address, 1});
             node; node = g_tree_node_next(node)) {
            Usage *usage = g_tree_node_value(node);
            AddressRange whole = usage->item->range;
            if (whole.address >= end)
                break;
            stretch_cover(&usage->from_cpu, MAX(range->address, whole.address) - whole.address,
                          MIN(end - whole.address, whole.bytes));
        }
    }
}

static Usage *usage_new(const TraceItem *item, GHashTable *name_counts)
{
    Usage *usage = g_new(Usage, 1);
    uint64_t piece_bytes = 64 * KIB;
    while (piece_bytes < UMSIM_BLOCK_BYTES && piece_bytes * PIECES_WANTED < item->range.bytes)
        piece_bytes *= 2;
    const char *name = item->name ? item->name : "";
    *usage = (Usage){.item = item,
                     .nth = GPOINTER_TO_SIZE(g_hash_table_lookup(name_counts, name)),
                     .piece_bytes = piece_bytes,
                     .pieces = divide_up(item->range.bytes, piece_bytes),
                     .uses = g_array_new(FALSE, FALSE, sizeof(Use))};
    g_hash_table_insert(name_counts, g_strdup(name), GSIZE_TO_POINTER(usage->nth + 1));
    return usage;
}

static GPtrArray *keep_used(GPtrArray *all, unsigned gpus)
{
    GPtrArray *used = g_ptr_array_new_with_free_func(usage_free);
    for (guint i = 0; i < all->len; i++) {
        Usage *usage = all->pdata[i];
        for (uint64_t piece = 0; usage->traffic && piece < usage->pieces; piece++) {
            unsigned users = 0;
            for (unsigned gpu = 0; gpu < gpus; gpu++)
                users += usage->traffic[piece * gpus + gpu] > 0;
            usage->is_shared |= users > 1;
        }
        if (usage->traffic)
            g_ptr_array_add(used, usage);
        else
            usage_free(usage);
    }
    return used;
}

GPtrArray *usage_survey(const Trace *trace, const AnalyticTarget *target, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_autoptr(GTree) live = g_tree_new(address_ranges_compare);
    g_autoptr(GHashTable) name_counts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) size_counts = g_hash_table_new(NULL, NULL);
    Survey survey = {.target = target, .live = live};
    for (unsigned gpu = 0; gpu < target->gpus; gpu++)
        survey.l1[gpu] = l1_filter_new(target->hardware);
    OrderVisitor visitor = {.user = &survey, .begin_round = begin_round, .ops = note_ops};
    bool readable = true;
    for (size_t i = 0, allocations = 0; readable && i < trace->items->len; i++) {
        TraceItem *item = trace_at(trace, i);
        if (item_takes_hints(item)) {
            Usage *usage = usage_new(item, name_counts);
            usage->index = allocations;
            usage->order = all->len;
            void *size = GSIZE_TO_POINTER(item->range.bytes);
            usage->same_size = GPOINTER_TO_SIZE(g_hash_table_lookup(size_counts, size));
            g_hash_table_insert(size_counts, size, GSIZE_TO_POINTER(usage->same_size + 1));
            g_ptr_array_add(all, usage);
            g_tree_insert(live, &item->range, usage);
        } else if (item->kind == ITEM_FREE) {
            g_tree_remove(live, &(AddressRange){item->range.address, 1});
            memset(survey.recent, 0, sizeof survey.recent);
        } else if (item->kind == ITEM_HOST) {
            note_host_access(&survey, &item->host);
        } else if (item->kind == ITEM_KERNEL) {
            for (unsigned gpu = 0; gpu < target->gpus; gpu++)
                l1_filter_begin_launch(&survey.l1[gpu], &item->launch);
            readable = access_order_visit(target, item, &visitor, error);
            survey.launch++;
        }
        allocations += item->kind == ITEM_ALLOC;
    }
    for (unsigned gpu = 0; gpu < target->gpus; gpu++)
        l1_filter_clear(&survey.l1[gpu]);
    for (guint i = 0; i < all->len; i++)
        ((Usage *)all->pdata[i])->launch_count = survey.launch;
    g_autoptr(GPtrArray) used = keep_used(all, target->gpus);
    return readable ? g_steal_pointer(&used) : NULL;
}

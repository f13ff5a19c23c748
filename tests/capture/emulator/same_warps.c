/* Compares two recordings of one program, warp for warp: `same-warps A.umt B.umt`. Two warps are
 * the same if between each pair of barriers they make the same accesses: of the same kind, to the
 * same sectors of the same allocation. Their order is ptxas's choice, and their PCs differ. The
 * status is 0 only if all are. */
#include "sim/random.h"
#include "traces/trace_file.h"

typedef struct {
    uint64_t barriers, accesses, unordered, ordered;
} Digest;

typedef struct {
    const Trace *trace;
    size_t next_item;
    GArray *allocations; /* AddressRange, in order; empty once freed */
    uint32_t warps_per_cta;
    GArray *digests;
} Reading;

static uint64_t hash_of_sector(const Reading *reading, uint64_t address)
{
    for (guint i = 0; i < reading->allocations->len; i++) {
        AddressRange range = g_array_index(reading->allocations, AddressRange, i);
        if (address - range.address < range.bytes)
            return hash_mix(hash_mix(i + 1) + address - range.address);
    }
    return 0;
}

static uint64_t hash_of_access(const Reading *reading, const TraceOp *op)
{
    TraceRun plain;
    uint32_t run_count = 0;
    const TraceRun *runs = op_runs(op, &plain, &run_count);
    uint64_t hash = op->kind, last = UINT64_MAX;
    for (const TraceRun *run = runs; run < runs + run_count; run++)
        for (uint32_t piece = 0; piece < run->count; piece++) {
            uint64_t start = run_piece_start(run, piece);
            for (uint64_t sector = start / SECTOR_BYTES; sector * SECTOR_BYTES < start + run->bytes;
                 last = sector++)
                hash += sector == last ? 0 : hash_of_sector(reading, sector * SECTOR_BYTES);
        }
    return hash;
}

static void digest_ops(void *user, uint64_t cta, uint32_t warp, OpSpan ops)
{
    Reading *reading = user;
    Digest *digest = &g_array_index(reading->digests, Digest, cta * reading->warps_per_cta + warp);
    for (const TraceOp *op = ops.next; op < ops.end; op++) {
        digest->barriers += op->kind == OP_BAR ? 1 : op->kind == OP_GRIDBAR ? UINT32_MAX : 0;
        if (!op_is_access(op))
            continue;
        uint64_t hash = hash_mix(hash_of_access(reading, op) + hash_mix(digest->barriers));
        digest->accesses++;
        digest->unordered += hash;
        digest->ordered = hash_mix(digest->ordered + hash);
    }
}

/* False after the last kernel. */
static bool digest_next_kernel(Reading *reading, GError **error)
{
    while (reading->next_item < reading->trace->items->len) {
        const TraceItem *item = trace_at(reading->trace, reading->next_item++);
        if (item->kind == ITEM_ALLOC)
            g_array_append_val(reading->allocations, item->range);
        for (guint i = 0; item->kind == ITEM_FREE && i < reading->allocations->len; i++)
            if (g_array_index(reading->allocations, AddressRange, i).address == item->range.address)
                g_array_index(reading->allocations, AddressRange, i).bytes = 0;
        if (item->kind == ITEM_KERNEL) {
            reading->warps_per_cta = launch_warps_per_cta(&item->launch);
            g_array_set_size(reading->digests, 0);
            g_array_set_size(reading->digests,
                             (guint)(launch_ctas(&item->launch) * reading->warps_per_cta));
            return body_visit(item->launch.body, digest_ops, reading, error);
        }
    }
    return false;
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Trace) first = argc == 3 ? trace_open(argv[1], false, &error) : NULL;
    g_autoptr(Trace) second = first ? trace_open(argv[2], false, &error) : NULL;
    Reading readings[2] = {{.trace = first}, {.trace = second}};
    for (int i = 0; i < 2; i++) {
        readings[i].allocations = g_array_new(FALSE, FALSE, sizeof(AddressRange));
        readings[i].digests = g_array_new(FALSE, TRUE, sizeof(Digest));
    }
    uint64_t warps = 0, same = 0, in_order = 0, accesses[2] = {0};
    bool kernels_match = second != NULL;
    while (kernels_match) {
        bool has_first = digest_next_kernel(&readings[0], &error),
             has_second = digest_next_kernel(&readings[1], &error);
        kernels_match =
            has_first == has_second && readings[0].digests->len == readings[1].digests->len;
        if (!kernels_match || !has_first)
            break;
        for (guint i = 0; i < readings[0].digests->len; i++, warps++) {
            Digest a = g_array_index(readings[0].digests, Digest, i),
                   b = g_array_index(readings[1].digests, Digest, i);
            same += a.barriers == b.barriers && a.unordered == b.unordered;
            in_order += a.barriers == b.barriers && a.ordered == b.ordered;
            accesses[0] += a.accesses;
            accesses[1] += b.accesses;
        }
    }
    for (int i = 0; i < 2; i++) {
        g_array_unref(readings[i].allocations);
        g_array_unref(readings[i].digests);
    }
    if (error || !kernels_match)
        g_printerr("%s\n", error    ? error->message
                           : second ? "their launches differ"
                                    : "usage: same-warps A.umt B.umt");
    else
        g_print("%" PRIu64 " of %" PRIu64 " warps are the same, %" PRIu64
                " in the same order; %" PRIu64 " and %" PRIu64 " accesses\n",
                same, warps, in_order, accesses[0], accesses[1]);
    return error || !kernels_match || same != warps;
}

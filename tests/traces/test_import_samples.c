/* Real captures, against counts that a separate reader made. */
#include "tests/support/support.h"

enum { SAMPLES = 11, PAGE_BYTES = 4096 };

typedef struct {
    const Trace *trace;
    GHashTable *pages;
    uint64_t accesses, unallocated;
} Tally;

static bool is_allocated(const Trace *trace, uint64_t address, uint64_t bytes)
{
    for (const TraceItem *item = trace_at(trace, 0); item->kind == ITEM_ALLOC; item++)
        if (item->range.address <= address &&
            address + bytes <= item->range.address + item->range.bytes)
            return true;
    return false;
}

static void tally_ops(void *user, uint64_t cta G_GNUC_UNUSED, uint32_t warp G_GNUC_UNUSED,
                      OpSpan ops)
{
    Tally *tally = user;
    for (; ops.next != ops.end; ops.next++) {
        if (!op_is_access(ops.next))
            continue;
        TraceRun storage;
        uint32_t count = 0;
        tally->accesses++;
        for (const TraceRun *run = op_runs(ops.next, &storage, &count); count; count--, run++) {
            for (uint32_t piece = 0; piece < run->count; piece++) {
                uint64_t start = run_piece_start(run, piece), last = start + run->bytes - 1;
                tally->unallocated += !is_allocated(tally->trace, start, run->bytes);
                g_hash_table_add(tally->pages, GSIZE_TO_POINTER(start / PAGE_BYTES));
                g_hash_table_add(tally->pages, GSIZE_TO_POINTER(last / PAGE_BYTES));
            }
        }
    }
}

static Trace *open_sample(const char *name)
{
    g_autofree char *samples = shared_path("traces/foreign");
    g_autofree char *folder = g_build_filename(samples, name, NULL);
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    g_autofree char *only_file = g_build_filename(folder, g_dir_read_name(files), NULL);
    return open_trace(g_str_has_prefix(name, "memtrace") ? only_file : folder);
}

START_TEST(a_sample_has_the_expected_counts)
{
    g_autofree char *path = shared_path("traces/foreign/expected.csv");
    g_autofree char *table = NULL;
    ck_assert(g_file_get_contents(path, &table, NULL, NULL));
    g_auto(GStrv) rows = g_strsplit(table, "\n", -1);
    g_auto(GStrv) row = g_strsplit(g_strstrip(rows[_i + 1]), ",", -1);
    g_autoptr(Trace) trace = open_sample(row[0]);
    g_autoptr(GHashTable) pages = g_hash_table_new(NULL, NULL);
    Tally tally = {.trace = trace, .pages = pages};
    uint64_t kernels = 0, ctas = 0;
    for (size_t i = 0; i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        if (item->kind == ITEM_HOST)
            ck_assert(is_allocated(trace, item->host.ranges->address, item->host.ranges->bytes));
        if (item->kind != ITEM_KERNEL)
            continue;
        kernels++;
        ctas += item->launch.body->counts.ctas;
        ck_assert(body_visit(item->launch.body, tally_ops, &tally, NULL));
    }
    const char *empty = trace_meta(trace, "skipped.empty_mask");
    g_autofree char *counted =
        g_strdup_printf("%s,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%u,%s,%s", row[0], kernels, ctas,
                        tally.accesses, g_hash_table_size(pages), row[5], empty ? empty : "0");
    ck_assert_str_eq(counted, rows[_i + 1]);
    ck_assert_uint_eq(tally.unallocated, 0);
}
END_TEST

void add_tests(TCase *tests)
{
    if (shared_is_present("the real Accel-Sim and mem_trace samples"))
        tcase_add_loop_test(tests, a_sample_has_the_expected_counts, 0, SAMPLES);
}

/* The generators of many kernels: neural networks, and programs for several GPUs. */
#include "tests/support/census.h"
#include "tests/support/support.h"

enum { MOST_QUEUES = 8 };

static uint64_t bytes_touched_by_all(const Trace *trace, OpKind kind, const char *allocation)
{
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    uint64_t bytes = 0;
    for (guint i = 0; i < kernels->len; i++)
        bytes += touched_bytes(trace, kernels->pdata[i], kind, allocation);
    return bytes;
}

START_TEST(each_token_rereads_the_weights_and_a_longer_cache)
{
    /* Two layers 128 wide, so a token of three sequences is 768 bytes. */
    g_autoptr(Trace) trace =
        open_trace("gen:llm-decode,bytes=800000,layers=2,batch=3,prompt=37,passes=5");
    g_autoptr(GPtrArray) attention = kernels_named(trace, "attention"),
                         appends = kernels_named(trace, "append");
    ck_assert_uint_eq(attention->len, 10);
    for (guint i = 0; i < attention->len; i++) {
        uint64_t tokens = 37 + i / 2 + 1;
        ck_assert_uint_eq(touched_bytes(trace, attention->pdata[i], OP_READ, "keys"), 768 * tokens);
        ck_assert_uint_eq(touched_bytes(trace, attention->pdata[i], OP_READ, "values"),
                          768 * tokens);
        g_autoptr(GArray) added =
            sector_touches(appends->pdata[i], OP_WRITE, allocation_named(trace, "keys"));
        ck_assert_uint_eq(touches_at(added, (i % 2 * 42 + tokens - 1) * 768 / SECTOR_BYTES), 1);
    }
    ck_assert_uint_eq(bytes_touched_by_all(trace, OP_WRITE, "keys"), 2 * 42 * 768);
    ck_assert_uint_eq(allocation_named(trace, "weights").bytes, 24 * 2 * 128 * 128);
    ck_assert_uint_eq(bytes_touched_by_all(trace, OP_READ, "weights"), 5 * 24 * 2 * 128 * 128);
}
END_TEST

START_TEST(one_token_of_the_smallest_model_is_as_worked_out)
{
    /* 96 KiB of weights at 512 bytes an access. The products have 12 + 4 + 16 + 4 CTAs, each of
     * which reads its input and writes its result in one access. Appending is two loads and two
     * stores, and attention three loads and a store. */
    Census census = census_of("gen:llm-decode,bytes=96KiB,layers=1,prompt=0,passes=1");
    ck_assert_uint_eq(census.kernels, 6);
    ck_assert_uint_eq(census.ops[OP_READ], 192 + 36 + 2 + 3);
    ck_assert_uint_eq(census.ops[OP_WRITE], 36 + 2 + 1);
}
END_TEST

START_TEST(training_goes_forward_then_back)
{
    /* Three layers 192 wide. */
    enum { LAYER_BYTES = 192 * 192 * 2, BATCH_BYTES = 50 * 192 * 2 };
    g_autoptr(Trace) trace = open_trace("gen:dnn-training,bytes=230000,layers=3,batch=50,passes=1");
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    g_autoptr(GString) steps = g_string_new(NULL);
    for (guint i = 0; i < kernels->len; i++) {
        const TraceItem *kernel = kernels->pdata[i];
        ck_assert_int_eq(kernel->gpu, NO_GPU);
        g_autoptr(GArray) read =
            sector_touches(kernel, OP_READ, allocation_named(trace, "weights.0"));
        g_autoptr(GArray) written =
            sector_touches(kernel, OP_WRITE, allocation_named(trace, "gradients.0"));
        g_string_append_printf(steps, " %s", kernel->name);
        for (int layer = 0; layer < 3; layer++)
            if (touches_at(read, layer * LAYER_BYTES / SECTOR_BYTES) ||
                touches_at(written, layer * LAYER_BYTES / SECTOR_BYTES))
                g_string_append_printf(steps, "%d", layer);
    }
    ck_assert_str_eq(steps->str, " forward0 forward1 forward2 loss gradient2 backward2 gradient1 "
                                 "backward1 gradient0 update012");
    ck_assert_uint_eq(bytes_touched_by_all(trace, OP_READ, "weights.0"), (3 + 2 + 3) * LAYER_BYTES);
    ck_assert_uint_eq(bytes_touched_by_all(trace, OP_WRITE, "gradients.0"), 3 * LAYER_BYTES);
    ck_assert_uint_eq(bytes_touched_by_all(trace, OP_WRITE, "activations.0"), 3 * BATCH_BYTES);
    ck_assert_uint_eq(bytes_touched_by_all(trace, OP_READ, "activations.0"),
                      (2 + 1 + 2) * BATCH_BYTES);
    ck_assert_uint_eq(bytes_touched_by_all(trace, OP_READ, "input.0"), 2 * BATCH_BYTES);
}
END_TEST

static const struct {
    const char *source, *buffer;
    int gpus;
} reductions[] = {
    {"gen:all-reduce,bytes=4KiB,gpus=1,passes=1", "buffer", 1},
    {"gen:all-reduce,bytes=4KiB,gpus=2,passes=1", "buffer", 2},
    {"gen:all-reduce,bytes=10001,gpus=5,passes=1", "buffer", 5},
    {"gen:all-reduce,bytes=600,gpus=8,passes=1", "buffer", 8},
    {"gen:dnn-training,bytes=16KiB,layers=2,batch=8,gpus=3,passes=1", "gradients", 3},
};

/* Runs the kernels on numbers. One that reads none of the buffers writes its GPU's own digit. */
START_TEST(every_gpu_ends_with_each_contribution_once)
{
    int gpus = reductions[_i].gpus;
    g_autoptr(Trace) trace = open_trace(reductions[_i].source);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    AddressRange buffers[MOST_QUEUES] = {0};
    uint64_t values[MOST_QUEUES][512] = {0};
    for (int gpu = 0; gpu < gpus; gpu++) {
        g_autofree char *name = g_strdup_printf("%s.%d", reductions[_i].buffer, gpu);
        buffers[gpu] = allocation_named(trace, name);
    }
    uint64_t sectors = divide_up(buffers[0].bytes, SECTOR_BYTES), all = 0;
    for (guint i = 0; i < kernels->len; i++) {
        const TraceItem *kernel = kernels->pdata[i];
        uint64_t sums[512] = {0};
        for (int gpu = 0; gpu < gpus; gpu++) {
            g_autoptr(GArray) read = sector_touches(kernel, OP_READ, buffers[gpu]);
            for (uint64_t sector = 0; sector < sectors; sector++)
                sums[sector] += touches_at(read, sector) * values[gpu][sector];
        }
        g_autoptr(GArray) written = sector_touches(kernel, OP_WRITE, buffers[kernel->gpu]);
        for (uint64_t sector = 0; sector < sectors; sector++)
            if (touches_at(written, sector))
                values[kernel->gpu][sector] =
                    sums[sector] ? sums[sector] : UINT64_C(1) << 8 * kernel->gpu;
    }
    for (int gpu = 0; gpu < gpus; gpu++)
        all += UINT64_C(1) << 8 * gpu;
    for (int gpu = 0; gpu < gpus; gpu++)
        for (uint64_t sector = 0; sector < sectors; sector++)
            ck_assert_uint_eq(values[gpu][sector], all);
}
END_TEST

START_TEST(traffic_between_gpus_is_as_worked_out)
{
    /* 8 accesses a buffer. Four GPUs produce theirs, and each sums 3 quarters and copies 3. */
    Census ring = census_of("gen:all-reduce,bytes=4KiB,gpus=4,passes=1");
    ck_assert_uint_eq(ring.kernels, 4 + 4 * 6);
    ck_assert_uint_eq(ring.ops[OP_READ], 4 * (3 * 2 * 2 + 3 * 2));
    ck_assert_uint_eq(ring.ops[OP_WRITE], 4 * (8 + 6 * 2));
    Census pipe = census_of("gen:producer-consumer,bytes=4KiB,gpus=4,passes=5");
    ck_assert_uint_eq(pipe.ops[OP_WRITE], 5 * 8);
    ck_assert_uint_eq(pipe.ops[OP_READ], 5 * 8 * 3);
}
END_TEST

static bool kernels_conflict(const Trace *trace, const TraceItem *writer, const TraceItem *other)
{
    bool conflict = false;
    for (size_t i = 0; i < trace->items->len && trace_at(trace, i)->kind == ITEM_ALLOC; i++) {
        g_autoptr(GArray) written = sector_touches(writer, OP_WRITE, trace_at(trace, i)->range);
        g_autoptr(GArray) read = sector_touches(other, OP_READ, trace_at(trace, i)->range);
        for (guint sector = 0; sector < written->len; sector++)
            conflict |= touches_at(written, sector) && touches_at(read, sector);
    }
    return conflict;
}

static const char *const pipelines[] = {
    "gen:all-reduce,bytes=4KiB,gpus=2,passes=3",
    "gen:all-reduce,bytes=4KiB,gpus=4,passes=2",
    "gen:producer-consumer,bytes=1KiB,gpus=1,passes=5",
    "gen:producer-consumer,bytes=1KiB,gpus=3,buffers=1,passes=4",
    "gen:producer-consumer,bytes=1KiB,gpus=4,buffers=3,passes=8",
};

/* Follows streams and events with a bit for each kernel that is known to have finished. */
START_TEST(events_order_every_conflict_and_leave_the_rest_to_overlap)
{
    g_autoptr(Trace) trace = open_trace(pipelines[_i]);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    g_autoptr(GHashTable) events = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    ck_assert_uint_le(kernels->len, 64);
    uint64_t finished[MOST_QUEUES][MOST_QUEUES] = {0};
    guint launched = 0, overlaps = 0, conflicts = 0;
    for (size_t i = 0; i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        uint64_t *known = &finished[MAX(item->gpu, 0)][item->stream];
        if (item->kind == ITEM_RECORD)
            g_hash_table_insert(events, g_strdup(item->name), g_memdup2(known, sizeof *known));
        if (item->kind == ITEM_AWAIT)
            *known |= *(uint64_t *)g_hash_table_lookup(events, item->name);
        if (item->kind != ITEM_KERNEL)
            continue;
        for (guint earlier = 0; earlier < launched; earlier++) {
            bool ordered = *known >> earlier & 1;
            bool conflict = kernels_conflict(trace, item, kernels->pdata[earlier]) ||
                            kernels_conflict(trace, kernels->pdata[earlier], item);
            ck_assert_msg(ordered || !conflict, "launches %u and %u race", earlier, launched);
            overlaps += !ordered;
            conflicts += conflict;
        }
        *known |= UINT64_C(1) << launched++;
    }
    ck_assert(overlaps && conflicts);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_token_rereads_the_weights_and_a_longer_cache);
    tcase_add_test(tests, one_token_of_the_smallest_model_is_as_worked_out);
    tcase_add_test(tests, training_goes_forward_then_back);
    tcase_add_loop_test(tests, every_gpu_ends_with_each_contribution_once, 0,
                        G_N_ELEMENTS(reductions));
    tcase_add_test(tests, traffic_between_gpus_is_as_worked_out);
    tcase_add_loop_test(tests, events_order_every_conflict_and_leave_the_rest_to_overlap, 0,
                        G_N_ELEMENTS(pipelines));
}

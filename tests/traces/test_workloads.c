/* What holds for every generator in the registry. */
#include "tests/support/census.h"
#include "tests/support/support.h"
#include "traces/trace_file.h"
#include "traces/workloads/workload.h"

static bool has_parameter(const Workload *workload, const char *name)
{
    return settings_find(workload->parameters, name, "parameter", NULL);
}

START_TEST(defaults_are_a_few_million_accesses_inside_allocations)
{
    g_autofree char *source = g_strconcat("gen:", workloads[_i]->name, NULL);
    Census census = census_of(source);
    ck_assert_msg(census.accesses >= 4096 && census.accesses <= 4000000, "%s has %" PRIu64, source,
                  census.accesses);
    ck_assert(has_parameter(workloads[_i], "bytes") && has_parameter(workloads[_i], "passes"));
}
END_TEST

START_TEST(odd_sizes_work_or_are_refused_by_name)
{
    static const unsigned sizes[] = {4, 7, 36, 132, 4100, 70001, 400009};
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree char *source =
            g_strdup_printf("gen:%s,bytes=%u,passes=2", workloads[_i]->name, sizes[i]);
        g_autoptr(GError) error = NULL;
        g_autoptr(Trace) trace = trace_open(source, false, &error);
        if (trace)
            ck_assert_uint_gt(census_of(source).accesses, 0);
        else
            ck_assert_msg(sizes[i] < 400009 && strstr(error->message, ": bytes "), "%s",
                          error->message);
    }
}
END_TEST

/* Only the first ops, since one warp may have billions. */
static void check_start_of_cta(const Trace *trace, const KernelBody *body, uint64_t cta)
{
    BodyReader *reader = body->open(body);
    CtaReader *cursor = reader->open_cta(reader, cta);
    for (uint32_t warp = 0; warp < cursor->warps; warp++) {
        OpSpan ops;
        cursor->next_ops(cursor, warp, &ops);
        assert_ops_are_allocated(trace, ops);
    }
    cursor->close(cursor);
    ck_assert(body_reader_finish(reader, NULL));
}

static bool check_if_accepted(const char *source)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Trace) trace = trace_open(source, false, &error);
    if (!trace) {
        ck_assert_int_eq(error->code, SIM_ERROR_INPUT);
        return false;
    }
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    for (guint i = kernels->len - MIN(kernels->len, 40); i < kernels->len; i++) {
        const KernelBody *body = ((const TraceItem *)kernels->pdata[i])->launch.body;
        check_start_of_cta(trace, body, 0);
        check_start_of_cta(trace, body, body->counts.ctas - 1);
    }
    return true;
}

START_TEST(the_ends_of_every_range_work_or_are_refused)
{
    const Workload *workload = workloads[_i];
    g_autoptr(GString) all_largest = g_string_new(NULL);
    g_string_printf(all_largest, "gen:%s", workload->name);
    for (const Setting *setting = workload->parameters; setting->name; setting++) {
        if (setting->type != SETTING_IS_QUANTITY)
            continue;
        g_autofree char *least = setting_format(setting, setting->least);
        g_autofree char *most = setting_format(setting, setting->most);
        g_string_append_printf(all_largest, ",%s=%s", setting->name, most);
        /* A million launches of a small kernel are valid, and slow to list. */
        const char *values[] = {least, strcmp(setting->name, "passes") ? most : least};
        for (size_t i = 0; i < 2; i++) {
            g_autofree char *source = g_strdup_printf("gen:%s,bytes=1MiB,%s=%s", workload->name,
                                                      setting->name, values[i]);
            check_if_accepted(source);
        }
    }
    g_autofree char *absurd = g_strdup_printf("gen:%s,bytes=1TiB,passes=1000000", workload->name);
    bool cost_follows_bytes = !has_parameter(workload, "lookups") &&
                              !has_parameter(workload, "updates") &&
                              !has_parameter(workload, "queries");
    ck_assert_msg(!cost_follows_bytes || !check_if_accepted(absurd), "%s", absurd);
    /* With the largest stride, there is one element. */
    if (!has_parameter(workload, "stride"))
        ck_assert_msg(!check_if_accepted(all_largest->str), "%s", all_largest->str);
}
END_TEST

START_TEST(a_hundred_gibibytes_need_no_table)
{
    /* These run their algorithms when they are opened. */
    static const char *const exceptions[] = {"bfs", "bfs-scan", "floyd-warshall", NULL};
    const char *name = workloads[_i]->name;
    g_autofree char *source = g_strdup_printf("gen:%s,bytes=100GiB", name);
    ck_assert_int_eq(check_if_accepted(source), !g_strv_contains(exceptions, name));
}
END_TEST

START_TEST(a_seed_repeats_and_another_differs)
{
    const char *seeds[] = {"7", "7", "8"};
    uint64_t digests[3];
    if (!has_parameter(workloads[_i], "seed"))
        return;
    for (size_t i = 0; i < 3; i++) {
        g_autofree char *source =
            g_strdup_printf("gen:%s,bytes=64KiB,passes=1,seed=%s%s", workloads[_i]->name, seeds[i],
                            has_parameter(workloads[_i], "order") ? ",order=random" : "");
        digests[i] = census_of(source).digest;
    }
    ck_assert_uint_eq(digests[0], digests[1]);
    ck_assert_uint_ne(digests[0], digests[2]);
}
END_TEST

START_TEST(only_programs_with_several_gpus_name_one)
{
    const char *third_gpu = has_parameter(workloads[_i], "gpus") ? ",gpus=3"
                            : has_parameter(workloads[_i], "to") ? ",to=gpu2"
                                                                 : "";
    g_autofree char *source =
        g_strdup_printf("gen:%s,bytes=1MiB%s", workloads[_i]->name, third_gpu);
    g_autoptr(Trace) trace = open_trace(source);
    const TraceItem *naming_item = NULL;
    ck_assert_int_eq(trace_highest_gpu(trace, true, &naming_item), *third_gpu ? 2 : NO_GPU);
    g_autoptr(GPtrArray) kernels = kernels_named(trace, NULL);
    for (guint i = 0; i < kernels->len; i++) {
        const Launch *launch = &((const TraceItem *)kernels->pdata[i])->launch;
        ck_assert(launch->registers >= 16 && !launch->native_ns);
    }
}
END_TEST

START_TEST(a_saved_generator_reads_back_the_same)
{
    g_autofree char *source = g_strdup_printf("gen:%s,bytes=400009,passes=1", workloads[_i]->name);
    g_autofree char *path = scratch_path("saved.umt");
    g_autoptr(Trace) trace = open_trace(source);
    ck_assert(trace_save(trace, path, NULL));
    Census generated = census_of(source), saved = census_of(path);
    ck_assert_mem_eq(generated.ops, saved.ops, sizeof saved.ops);
    ck_assert_uint_eq(generated.sector_bytes, saved.sector_bytes);
    ck_assert_uint_eq(generated.pages_4k, saved.pages_4k);
}
END_TEST

START_TEST(the_manual_lists_every_generator_and_parameter)
{
    g_autofree char *path = source_path("docs/workloads.md"), *manual = NULL;
    ck_assert(g_file_get_contents(path, &manual, NULL, NULL));
    g_autofree char *row_start = g_strdup_printf("\n| `%s` |", workloads[_i]->name);
    assert_contains(manual, row_start);
    g_autofree char *own_path = source_path("docs/llm.md"), *own_page = NULL;
    ck_assert(g_file_get_contents(own_path, &own_page, NULL, NULL));
    for (const Setting *setting = workloads[_i]->parameters; setting->name; setting++) {
        g_autofree char *mention = g_strconcat("`", setting->name, NULL);
        assert_contains(has_parameter(workloads[_i], "config") ? own_page : manual, mention);
    }
}
END_TEST

static const char *const refusals[][2] = {
    {"gen:triat", "gen:triat: unknown workload 'triat'; did you mean 'triad'?"},
    {"gen:matmul,kernal=naive", "did you mean 'kernel'?"},
    {"gen:triad,bytes=3TiB", "bytes: '3TiB' is out of range"},
    {"gen:triad,bytes=1TiB,passes=1000", "accesses are more than the limit of 1e+13"},
    {"gen:matmul,bytes=2TiB", "accesses are more than the limit"},
    {"gen:llm-decode,passes=100000", "2400000 launches are more than the limit of 2000000"},
    {"gen:llm-decode,bytes=1KiB", "bytes must be at least 393216"},
    {"gen:llm-decode,batch=65536,prompt=1000000", "cached keys are larger than the limit"},
    {"gen:strided,stride=6", "stride must be a multiple of 4"},
    {"gen:pointer-chase,bytes=1KiB,chains=9", "bytes holds 8 nodes"},
    {"gen:stencil2d,bytes=1KiB,width=257", "less than one row of 257 floats"},
    {"gen:spmv,bytes=1TiB", "vertices are more than the limit"},
    {"gen:bfs,bytes=1KiB,source=16", "source must be a vertex, from 0 to 15"},
    {"gen:all-reduce,gpus=33", "gpus: '33' is out of range"},
};

START_TEST(a_refusal_names_its_cause)
{
    g_autofree char *message = refusal_of_trace(refusals[_i][0]);
    assert_contains(message, refusals[_i][1]);
}
END_TEST

void add_tests(TCase *tests)
{
    for (int i = 0; workloads[i]; i++) {
        tcase_add_loop_test(tests, the_manual_lists_every_generator_and_parameter, i, i + 1);
        /* A model's size comes from its configuration, and test_llm.c tries those. */
        if (has_parameter(workloads[i], "config"))
            continue;
        tcase_add_loop_test(tests, defaults_are_a_few_million_accesses_inside_allocations, i,
                            i + 1);
        tcase_add_loop_test(tests, odd_sizes_work_or_are_refused_by_name, i, i + 1);
        tcase_add_loop_test(tests, the_ends_of_every_range_work_or_are_refused, i, i + 1);
        tcase_add_loop_test(tests, a_hundred_gibibytes_need_no_table, i, i + 1);
        tcase_add_loop_test(tests, a_seed_repeats_and_another_differs, i, i + 1);
        tcase_add_loop_test(tests, only_programs_with_several_gpus_name_one, i, i + 1);
        tcase_add_loop_test(tests, a_saved_generator_reads_back_the_same, i, i + 1);
    }
    tcase_add_loop_test(tests, a_refusal_names_its_cause, 0, G_N_ELEMENTS(refusals));
}

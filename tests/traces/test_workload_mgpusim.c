/* The generators of MGPUSim's benchmarks, against counts from the emulator of sarchlab/mgpusim
 * 3.0.3, on four GPUs with 4 KiB pages. */
#include "tests/support/replays.h"

#include <math.h>

#define SINCE_2022 "policy.scheduler=rounded-shares"
#define UNTIL_2022 ""
#define UNTIL_2021 "policy.scheduler=round-robin"

enum { GPUS = 4, TOLERANCE_POINTS = 2 };

static const struct {
    const char *trace, *rule;
    int launches; /* 0 for a random graph, and for LeNet, which has 116 here and 131 there */
    int pages;
    double percent_by_gpus[GPUS];
} counted[] = {
    {"gen:relu,bytes=2MiB", SINCE_2022, 1, 512, {100, 0, 0, 0}},
    {"gen:fir,bytes=2MiB", SINCE_2022, 1, 514, {99, 0.6, 0, 0.2}},
    {"gen:aes,bytes=256KiB", SINCE_2022, 1, 66, {97, 0, 0, 3}},
    {"gen:simple-conv,bytes=2MiB", SINCE_2022, 1, 512, {99, 1, 0, 0.2}},
    {"gen:stencil9,bytes=8MiB,passes=2", SINCE_2022, 2, 2086, {0.1, 0, 0, 99.9}},
    {"gen:tile-transpose,bytes=8MiB", SINCE_2022, 1, 2048, {0, 0, 0, 100}},
    {"gen:tile-transpose,bytes=32MiB", SINCE_2022, 1, 8192, {0, 12, 88, 0}},
    {"gen:tile-matmul,bytes=1536KiB,inner=128", SINCE_2022, 1, 324, {79, 0, 0, 21}},
    {"gen:bitonic-sort,bytes=128KiB", SINCE_2022, 120, 32, {25, 50, 25, 0}},
    {"gen:fast-walsh,bytes=512KiB", SINCE_2022, 17, 128, {25, 50, 25, 0}},
    {"gen:floyd-warshall,bytes=512KiB,passes=32", SINCE_2022, 32, 128, {94, 0, 0, 6}},
    {"gen:kmeans,bytes=4160KiB,passes=2", SINCE_2022, 3, 1041, {100, 0, 0, 0.1}},
    {"gen:pagerank-pull,bytes=1172100,degree=16.384,passes=2", SINCE_2022, 2, 289, {91, 3, 0, 6}},
    {"gen:spmv-scalar,bytes=2111204,degree=6.5536", SINCE_2022, 1, 517, {92, 2, 0, 6}},
    {"gen:bfs-scan,bytes=640KiB,degree=3,graph=tree", UNTIL_2022, 11, 98, {71, 27, 1, 0}},
    {"gen:bfs-scan,bytes=1280KiB,degree=8", UNTIL_2022, 0, 322, {89, 0.9, 0, 10}},
    {"gen:atax,bytes=4MiB", UNTIL_2022, 2, 1027, {0, 0, 0, 100}},
    {"gen:bicg,bytes=4MiB", UNTIL_2022, 2, 1028, {0, 0, 0, 100}},
    {"gen:fft,bytes=1MiB,passes=1", SINCE_2022, 1, 256, {100, 0, 0, 0}},
    {"gen:im2col,bytes=1920KiB", SINCE_2022, 1, 482, {90, 10, 0.4, 0}},
    {"gen:conv2d,bytes=4624KiB,filters=16", SINCE_2022, 7, 1166, {78, 15.9, 0.2, 6.6}},
    {"gen:convnet,batch=2", SINCE_2022, 0, 1883, {75, 18.1, 3.7, 3.2}},
};

static json_t *replay(const char *trace, const char *rule)
{
    g_autofree char *set = g_strconcat("run.gpus=4 ", rule, NULL);
    return RUN(trace, "grit-4", "ideal", .set = g_strchomp(set));
}

static void percent_by_gpus(const json_t *result, double *percent, double *pages)
{
    const json_t *list = json_at(result, "sharing.pages_by_gpus");
    ck_assert_uint_eq(json_array_size(list), GPUS);
    for (size_t i = 0; i < GPUS; i++)
        *pages += json_number_value(json_array_get(list, i));
    for (size_t i = 0; i < GPUS; i++)
        percent[i] = 100 * json_number_value(json_array_get(list, i)) / *pages;
}

START_TEST(pages_are_shared_as_in_the_emulator)
{
    g_autoptr(json_t) result = replay(counted[_i].trace, counted[_i].rule);
    double percent[GPUS], pages = 0;
    percent_by_gpus(result, percent, &pages);
    for (int i = 0; i < GPUS; i++)
        ck_assert_msg(fabs(percent[i] - counted[_i].percent_by_gpus[i]) <= TOLERANCE_POINTS,
                      "%s: %.1f, %.1f, %.1f and %.1f%% of %.0f pages", counted[_i].trace,
                      percent[0], percent[1], percent[2], percent[3], pages);
    ck_assert_double_eq_tol(pages, counted[_i].pages, 0.03 * counted[_i].pages);
    if (counted[_i].launches)
        assert_result(result, "trace.kernels", counted[_i].launches);
}

START_TEST(the_oldest_rule_shares_other_pages)
{
    static const struct {
        const char *trace;
        double percent_shared;
    } cases[] = {
        {"gen:fir,bytes=512KiB", 99},
        {"gen:simple-conv,bytes=2MiB", 99.8},
        {"gen:kmeans,bytes=4160KiB,passes=1", 51},
        {"gen:tile-matmul,bytes=1536KiB,inner=128", 100},
        {"gen:bitonic-sort,bytes=128KiB", 100},
        {"gen:tile-transpose,bytes=8MiB", 50},
        {"gen:stencil9,bytes=8MiB,passes=2", 18},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result = replay(cases[i].trace, UNTIL_2021);
        double percent[GPUS], pages = 0;
        percent_by_gpus(result, percent, &pages);
        ck_assert_msg(fabs(100 - percent[0] - cases[i].percent_shared) <= TOLERANCE_POINTS,
                      "%s: %.1f%%", cases[i].trace, 100 - percent[0]);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, pages_are_shared_as_in_the_emulator, 0, G_N_ELEMENTS(counted));
    tcase_add_test(tests, the_oldest_rule_shares_other_pages);
}

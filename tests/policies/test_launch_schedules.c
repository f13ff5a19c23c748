/* The launch policies against schedules worked out by hand, and against the bounds on any. */
#include "tests/support/replays.h"

#include <math.h>
#include <string.h>

enum { UNIT_NS = 100000, MOST_JOBS = 40, ARRAYS = 8, ARRAY_BYTES = 2 << 20 };

/* A launch in a stream of its own. Arrays are letters from 'a'. */
typedef struct {
    const char *name;
    unsigned units;
    const char *reads, *writes;
} Job;

static void add_accesses(GString *trace, char kind, const char *arrays)
{
    for (; *arrays; arrays++)
        g_string_append_printf(trace, "%c 0 %d:4:32:65536\n", kind,
                               (*arrays - 'a' + 1) * ARRAY_BYTES);
}

static json_t *replay(const Job *jobs, const char *policy, const char *set)
{
    g_autoptr(GString) trace = g_string_new("umtrace 1\n");
    for (int i = 1; i <= ARRAYS; i++)
        g_string_append_printf(trace, "alloc %d %d\n", i * ARRAY_BYTES, ARRAY_BYTES);
    for (const Job *job = jobs; job->name; job++) {
        g_string_append_printf(trace,
                               "kernel %s grid=1 block=32 native_ns=%u stream=%td\ncta 0\nwarp 0\n",
                               job->name, job->units * UNIT_NS, job - jobs + 1);
        add_accesses(trace, 'r', job->reads);
        add_accesses(trace, 'w', job->writes);
    }
    g_autofree char *all = g_strconcat("run.gpus=2 cost.policy_step=0ns ", set, NULL);
    return RUN(.trace = trace->str, .policy = policy, .set = all);
}

static const json_t *kernel_in(const json_t *result, size_t index)
{
    return json_array_get(json_object_get(result, "kernels"), index);
}

/* 'c' for the CPU, or the GPU's digit. */
static char place_of(const json_t *kernel)
{
    return (char)(json_is_true(json_object_get(kernel, "on_cpu")) ? 'c'
                                                                  : '0' + number_in(kernel, "gpu"));
}

static long units_of(int64_t time_ns)
{
    return lround((double)time_ns / UNIT_NS);
}

static int64_t end_ns(const json_t *kernel)
{
    return number_in(kernel, "start_ns") + number_in(kernel, "time_ns");
}

static char *places_of(const json_t *result)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; kernel_in(result, i); i++)
        g_string_append_c(text, place_of(kernel_in(result, i)));
    return g_string_free(text, FALSE);
}

static const Job short_first[] = {{"k", 1, "", "a"}, {"k", 1, "", "b"}, {"k", 2, "", "c"}, {0}};
static const Job fork_and_filler[] = {
    {"k", 2, "", "a"}, {"k", 4, "a", "b"}, {"k", 3, "a", "c"}, {"k", 2, "", "d"}, {0}};
static const Job unequal_gains[] = {
    {"mild", 4, "", "a"}, {"mild", 4, "", "b"}, {"fair", 2, "", "c"}, {"great", 2, "", "d"}, {0}};

#define WITH_CPU                                                                                   \
    "run.gpus=1 launches.cpu_workers=4 launches.cpu_slowdown=mild:1.5\tfair:2.5\tgreat:10"

/* Each launch as PLACE:START-END. */
static const struct {
    const Job *jobs;
    const char *policy, *set, *schedule;
} by_hand[] = {
    /* In program order the long launch comes last. HEFT takes it first. */
    {short_first, "ideal+eft", "", "0:0-1 1:0-1 0:1-3"},
    {short_first, "ideal+er-ls", "", "0:0-1 1:0-1 0:1-3"},
    {short_first, "ideal+heft", "", "1:0-1 1:1-2 0:0-2"},
    /* The ranks are 6, 4, 3 and 2. HEFT finds the gap before the third launch; EFT only appends.
     * Placing launches when they are ready fills it too. */
    {fork_and_filler, "ideal+eft", "", "0:0-2 0:2-6 1:2-5 1:5-7"},
    {fork_and_filler, "ideal+heft", "", "0:0-2 0:2-6 1:2-5 1:0-2"},
    {fork_and_filler, "ideal+profile-guided", "", "0:0-2 0:2-6 1:2-5 1:0-2"},
    /* On the CPU these take 6, 6, 5 and 20. ER-LS's first rule gives the first to the GPU, since
     * 6 >= 0 + 4, and the last. Its second sends a launch to the CPU if it is at most
     * sqrt(4 / 1) times slower there. EFT sends the third too, since 5 < 4 + 2. */
    {unequal_gains, "ideal+er-ls", WITH_CPU, "0:0-4 c:0-6 0:4-6 0:6-8"},
    {unequal_gains, "ideal+eft", WITH_CPU, "0:0-4 c:0-6 c:0-5 0:4-6"},
    /* The mean times are 5.6, 5.6, 4.4 and 16.4, so the last goes first. The first would then end
     * at 6 anywhere, and a tie goes to the GPU. */
    {unequal_gains, "ideal+heft", WITH_CPU, "0:2-6 c:0-6 c:0-5 0:0-2"},
};

START_TEST(schedules_are_those_worked_out_by_hand)
{
    g_autoptr(json_t) result = replay(by_hand[_i].jobs, by_hand[_i].policy, by_hand[_i].set);
    g_autoptr(GString) schedule = g_string_new(NULL);
    for (size_t i = 0; kernel_in(result, i); i++) {
        const json_t *kernel = kernel_in(result, i);
        g_string_append_printf(schedule, "%s%c:%ld-%ld", i ? " " : "", place_of(kernel),
                               units_of(number_in(kernel, "start_ns")), units_of(end_ns(kernel)));
    }
    ck_assert_str_eq(schedule->str, by_hand[_i].schedule);
}

/* Launches with no data on a GPU take turns. The fourth takes c from the first GPU to the second,
 * which has more of its data, and the fifth follows it there. At 70% it is the first GPU's turn. */
START_TEST(least_transfer_follows_the_data)
{
    static const Job jobs[] = {{"k", 1, "", "c"},
                               {"k", 1, "", "ab"},
                               {"k", 1, "a", ""},
                               {"k", 1, "abc", ""},
                               {"k", 1, "c", ""},
                               {"k", 1, "", "d"},
                               {0}};
    g_autoptr(json_t) result = replay(jobs, "least-transfer", "");
    g_autoptr(json_t) choosy = replay(jobs, "least-transfer", "least-transfer.threshold=70%");
    g_autofree char *places = places_of(result), *choosy_places = places_of(choosy);
    ck_assert_str_eq(places, "011110");
    ck_assert_str_eq(choosy_places, "011001");
}

/* Both GPUs are free for the last launch, and only the second has its data. */
START_TEST(counting_movement_keeps_a_consumer_with_its_producer)
{
    static const Job jobs[] = {{"k", 9, "", "a"}, {"k", 9, "", "bcd"}, {"k", 1, "abcd", ""}, {0}};
    const char *policy = _i ? "heft" : "eft";
    g_autofree char *off = g_strconcat(policy, ".counts_movement=off", NULL);
    g_autoptr(json_t) counting = replay(jobs, policy, "");
    g_autoptr(json_t) blind = replay(jobs, policy, off);
    ck_assert_int_eq(place_of(kernel_in(counting, 2)), place_of(kernel_in(counting, 1)));
    assert_result(counting, "migration.h2d.bytes", ARRAY_BYTES);
    assert_result(blind, "migration.h2d.bytes", 3 * ARRAY_BYTES);
    ck_assert_int_lt(number_in(counting, "job_time_ns"), number_in(blind, "job_time_ns"));
}

/* The data is pinned on the host behind a slow link, which no estimate sees. A launch takes the GPU
 * over three times what it should, and the CPU twice. One try shows that. */
START_TEST(profile_guided_learns_what_the_estimates_miss)
{
    static const char *const models[] = {"linear", "support_vector", "random_forest"};
    Job jobs[13] = {0};
    for (int i = 0; i < 12; i++)
        jobs[i] = (Job){"k", 1, "a", "a"};
    const char *set = "run.gpus=1 link.pcie.bandwidth=2MB/s launches.cpu_slowdown=2";
    g_autofree char *with_model = g_strconcat(set, " profile-guided.model=", models[_i], NULL);
    g_autoptr(json_t) learning = replay(jobs, "zero-copy+profile-guided", with_model);
    g_autoptr(json_t) fixed = replay(jobs, "zero-copy+eft", set);
    g_autofree char *places = places_of(learning), *fixed_places = places_of(fixed);
    ck_assert_int_gt(number_in(kernel_in(fixed, 0), "time_ns"), 3 * UNIT_NS);
    ck_assert_str_eq(places, "0ccccccccccc");
    ck_assert_str_eq(fixed_places, "000000000000");
}

/* ---- Bounds ---- */

static const char *const policies[] = {"eft", "heft", "er-ls", "profile-guided", "least-transfer"};

static bool conflicts(const Job *earlier, const Job *later)
{
    return strpbrk(earlier->writes, later->reads) || strpbrk(earlier->writes, later->writes) ||
           strpbrk(earlier->reads, later->writes);
}

/* Checks that the schedule is one, and returns the least time that any could take. */
static double check_schedule(const Job *jobs, const json_t *result, unsigned gpus, double *path_ns,
                             double *work_ns)
{
    double finish_ns[MOST_JOBS] = {0};
    for (size_t i = 0; jobs[i].name; i++) {
        const json_t *kernel = kernel_in(result, i);
        for (size_t j = 0; j < i; j++) {
            const json_t *earlier = kernel_in(result, j);
            bool follows = number_in(kernel, "start_ns") + 1 >= end_ns(earlier);
            bool precedes = number_in(earlier, "start_ns") + 1 >= end_ns(kernel);
            ck_assert(follows || !conflicts(&jobs[j], &jobs[i]));
            ck_assert(follows || precedes || place_of(kernel) != place_of(earlier));
            if (conflicts(&jobs[j], &jobs[i]))
                finish_ns[i] = MAX(finish_ns[i], finish_ns[j]);
        }
        finish_ns[i] += jobs[i].units * UNIT_NS;
        *path_ns = MAX(*path_ns, finish_ns[i]);
        *work_ns += jobs[i].units * UNIT_NS;
    }
    return MAX(*path_ns, *work_ns / gpus);
}

/* No schedule beats the critical path or the work. One that never leaves a GPU idle for long is
 * within their sum (Graham, 1966). */
START_TEST(random_graphs_lie_between_the_bounds)
{
    static const char *const arrays[] = {"a", "b", "c", "d", "e", "f", "g", "h"};
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
    Job jobs[MOST_JOBS + 1] = {0};
    for (int i = 0; i < MOST_JOBS; i++)
        jobs[i] = (Job){"k", (unsigned)g_rand_int_range(random, 1, 9),
                        arrays[g_rand_int_range(random, 0, ARRAYS)],
                        i % 3 ? "" : arrays[g_rand_int_range(random, 0, ARRAYS)]};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(policies); i++) {
        const char *name = policies[i / 2];
        g_autofree char *policy = g_strconcat(i % 2 ? "nvidia-uvm+" : "ideal+", name, NULL);
        g_autoptr(json_t) result = replay(jobs, policy, "run.gpus=3");
        double path_ns = 0, work_ns = 0, time_ns = (double)number_in(result, "job_time_ns");
        ck_assert_double_ge(time_ns, 0.999 * check_schedule(jobs, result, 3, &path_ns, &work_ns));
        if (i % 2 == 0 && (!strcmp(name, "heft") || !strcmp(name, "profile-guided")))
            ck_assert_double_le(time_ns, path_ns + work_ns / 3);
    }
}

/* With more GPUs than launches that can run at once, only the critical path is left. For three
 * tiles that is potrf, trsm, syrk, potrf, trsm, syrk, potrf, as long as gemm is shorter than syrk
 * and potrf together. */
START_TEST(cholesky_on_many_gpus_takes_its_critical_path)
{
    static const size_t path[] = {0, 1, 3, 6, 7, 8, 9};
    g_autofree char *policy = g_strconcat("ideal+", policies[_i], NULL);
    g_autoptr(json_t) result = RUN(.trace = "gen:cholesky,tiles=3,bytes=256KiB", .policy = policy,
                                   .set = "run.gpus=4 cost.policy_step=0ns");
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = 0; kernel_in(result, i); i++)
        g_string_append_printf(names, "%s ",
                               json_string_value(json_object_get(kernel_in(result, i), "name")));
    ck_assert_str_eq(names->str, "potrf trsm trsm syrk gemm syrk potrf trsm syrk potrf ");
    double path_ns = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(path); i++)
        path_ns += (double)number_in(kernel_in(result, path[i]), "time_ns");
    ck_assert_double_eq_tol((double)number_in(result, "job_time_ns") / path_ns, 1.005, 0.01);
}

/* The events of the generator say exactly what its data does. */
START_TEST(choleskys_events_equal_its_data_dependences)
{
    const char *trace = "gen:cholesky,tiles=5,bytes=64KiB";
    g_autoptr(json_t) by_both = RUN(.trace = trace, .policy = "ideal+heft", .set = "run.gpus=4");
    g_autoptr(json_t) by_data =
        RUN(.trace = trace, .policy = "ideal+heft", .set = "run.gpus=4 launches.order=data");
    ck_assert_uint_eq(json_array_size(json_object_get(by_data, "kernels")), 5 * 6 * 7 / 6);
    for (size_t i = 0; kernel_in(by_data, i); i++)
        assert_result(kernel_in(by_both, i), "start_ns",
                      number_in(kernel_in(by_data, i), "start_ns"));
    /* With no launch policy, only the events keep the last launch behind all the others. */
    g_autoptr(json_t) plain =
        RUN(.trace = "gen:cholesky,tiles=5,bytes=64KiB,gpus=4", .policy = "ideal");
    for (size_t i = 0; i < 34; i++)
        ck_assert_int_ge(number_in(kernel_in(plain, 34), "start_ns") + 1,
                         end_ns(kernel_in(plain, i)));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, schedules_are_those_worked_out_by_hand, 0, G_N_ELEMENTS(by_hand));
    tcase_add_test(tests, least_transfer_follows_the_data);
    tcase_add_loop_test(tests, counting_movement_keeps_a_consumer_with_its_producer, 0, 2);
    tcase_add_loop_test(tests, profile_guided_learns_what_the_estimates_miss, 0, 3);
    tcase_add_loop_test(tests, random_graphs_lie_between_the_bounds, 0, 6);
    tcase_add_loop_test(tests, cholesky_on_many_gpus_takes_its_critical_path, 0, 4);
    tcase_add_test(tests, choleskys_events_equal_its_data_dependences);
}

/* The analytic GPU models, and the learned ones. */
#include "models/analytic/kernel/bsp.h"
#include "models/analytic/kernel/stencil_models.h"
#include "tests/support/command.h"
#include "tests/support/replays.h"

#include <math.h>

/* Amaris's thesis: coalesced matrix multiplication of side 1024 on a K40, with lambda = 20. */
START_TEST(bsp_repeats_the_worked_example)
{
    double threads = 1024.0 * 1024;
    BspWork work = {.compute_cycles = threads * 1024, .memory_accesses = threads * 2049};
    ck_assert_double_eq_tol(bsp_cycles(&work) / (745e6 * 2880 * 20), 25.06e-3, 0.01e-3);
}
END_TEST

START_TEST(lambda_has_the_least_mean_error)
{
    /* With 1 the errors sum to 9, and with 10 to 2.7. */
    ck_assert_double_eq(bsp_fit_lambda((double[]){1, 10, 1, 1}, 4), 10);
    ck_assert_double_eq(bsp_fit_lambda((double[]){1, 1.5, 1, 1}, 4), 1);
}
END_TEST

static const OnChipMachine a100 = {108, 164 * 1024, 128 * 1024, 1555, 19500, 0, 0};

START_TEST(jacobi_on_an_a100_needs_a_depth_over_six)
{
    IterativeKernel jacobi = {1e10, 8, 1000, 2, 4, 2, 1};
    ck_assert_double_eq_tol(ebisu_balanced_depth(&jacobi, &a100), 6.3, 0.05);
    ck_assert_uint_ge(ebisu_best_depth(&jacobi, &a100), 7);
    ck_assert_uint_le(ebisu_best_depth(&jacobi, &a100), 8);
}
END_TEST

START_TEST(perks_caches_what_fits_and_saves_its_traffic)
{
    /* Four times the storage on chip. Of 100 steps, all but the first save a quarter of 2 D. */
    IterativeKernel jacobi = {4.0 * 108 * 292 * 1024 / 4, 4, 100, 2, 4, 2, 1};
    ck_assert_double_eq_tol(perks_best_share(&jacobi, &a100), 0.25, 1e-9);
    double rim = 4 / sqrt(292 * 1024 / 4.0);
    ck_assert_double_eq_tol(perks_ns(&jacobi, &a100, 0.25) / stencil_plain_ns(&jacobi, &a100),
                            1 - 0.99 * 0.25 * (1 - rim), 1e-9);
}
END_TEST

#define QUIET "--set gpu.launch_latency=0ns --set gpu.memory_latency=400ns --json -"

START_TEST(one_chain_pays_every_latency_and_a_stream_only_bandwidth)
{
    g_autoptr(json_t) chase =
        shell_json("umsim predict gen:pointer-chase,bytes=128KiB,node_bytes=128,chains=1 " QUIET);
    assert_result(chase, "multiplicity.time_ns", 1024 * 400);
    ck_assert_str_eq(json_text_at(chase, "kernels.0.multiplicity.bound"), "latency");
    g_autoptr(json_t) stream = shell_json("umsim predict gen:triad,bytes=4000000,passes=1 "
                                          "--set gpu.memory_bandwidth=100GB/s " QUIET);
    assert_result(stream, "multiplicity.time_ns", 120000);
    assert_result(stream, "bsp.time_ns", 120000);
}
END_TEST

START_TEST(bank_conflicts_multiply_shared_time)
{
    g_autofree char *path = scratch_write(
        "t.umt.txt", "umtrace 1\nkernel k grid=1,1,1 block=1024,1,1 shared_accesses=1000 "
                     "shared_transactions=8000\ncta 0\nwarp 0\nbar\n");
    g_autoptr(json_t) result = shell_json("umsim predict t.umt.txt --set gpu.clock=1GHz " QUIET);
    assert_result(result, "kernels.0.multiplicity.shared_ns", 8000);
    ck_assert_double_eq(json_number_at(result, "kernels.0.multiplicity.bank_conflicts"), 8);
}
END_TEST

/* The second GPU reads 1 MB that the first touched. */
START_TEST(a_superstep_adds_the_busiest_link)
{
    g_autofree char *path = scratch_write(
        "t.umt.txt", "umtrace 1\nalloc 0x200000 1000000\nkernel k grid=2,1,1 block=32,1,1\n"
                     "cta 0\nwarp 0\nw 0x10 0x200000:1000000\nbar\ngridbar\nbar\n"
                     "cta 1\nwarp 0\nbar\ngridbar\nbar\nr 0x20 0x200000:1000000\n");
    g_autoptr(json_t) result = shell_json(
        "umsim predict t.umt.txt --gpus 2 --lambda 1 --set gpu.sms=1 --set gpu.clock=1GHz "
        "--set topology.peer_bandwidth=10GB/s --set gpu.grid_barrier_latency=1us " QUIET);
    assert_result(result, "kernels.0.link_ns", 100000);
    /* A warp's access to memory, then one to L2, on 128 cores. */
    assert_result(result, "bsp.time_ns", 100000 + 1000 + round(32 * (500 + 250) / 128.0));
}
END_TEST

START_TEST(a_stencil_is_recognised_from_its_accesses)
{
    g_autoptr(json_t) result =
        shell_json("umsim predict gen:stencil%dd,bytes=1MiB,passes=6 --json -", _i);
    assert_result(result, "stencil.dimensions", _i);
    assert_result(result, "stencil.radius", 1);
    assert_result(result, "stencil.steps", 6);
    assert_result(result, "stencil.domain_bytes", MIB);
}
END_TEST

/* Each repeats, with at least five loads to a store. */
static const char *const no_stencils[] = {"llm-decode,bytes=16MiB,layers=2,passes=2",
                                          "matmul,bytes=36KiB", "matmul,bytes=256KiB",
                                          "cg,bytes=256KiB", "search,bytes=1MiB"};

START_TEST(many_loads_to_a_store_do_not_make_a_stencil)
{
    g_autoptr(json_t) result =
        shell_json("umsim predict gen:%s --repeat 2 --json -", no_stencils[_i]);
    g_autoptr(json_t) declared =
        shell_json("umsim predict gen:%s --repeat 2 --stencil-radius 2 --json -", no_stencils[_i]);
    ck_assert_ptr_null(json_at(result, "stencil"));
    assert_result(declared, "stencil.radius", 2);
}
END_TEST

START_TEST(captured_stencils_are_recognised)
{
    g_autofree char *path = source_path(_i ? "traces/samples/stencil-loop.umt.txt.zst"
                                           : "traces/samples/stencil-persistent.umt.txt.zst");
    g_autoptr(json_t) result = shell_json("umsim predict '%s' --json -", path);
    assert_result(result, "stencil.dimensions", 2);
    assert_result(result, "stencil.radius", 1);
}
END_TEST

START_TEST(a_stencil_over_several_fields_is_recognised)
{
    g_autofree char *path = source_path("traces/samples/fdtd2d.umt");
    g_autoptr(json_t) result = shell_json("umsim predict '%s' --json -", path);
    assert_contains(json_text_at(result, "stencil.kernel"), "fdtd_step3");
}
END_TEST

START_TEST(options_that_change_nothing_are_warned_of)
{
    g_autoptr(json_t) result =
        shell_json("umsim predict gen:triad,bytes=64KiB --oversub 1.5 --policy ideal --set "
                   "cost.wake=1us --set gpu.sms=4 --gpus 2 --json -");
    ck_assert_uint_eq(json_array_size(json_at(result, "warnings")), 3);
    ck_assert(has_warning(result, "--oversub has no effect"));
    ck_assert(has_warning(result, "--policy has no effect"));
    ck_assert(has_warning(result, "cost.wake has no effect"));
    g_free(scratch_write("t.csv", "gpu,kernel,time_s\na,k,1\nb,k,2\n"));
    g_auto(Outcome) table = shell("umsim predict t.csv --system t4");
    assert_contains(table.err, "--system has no effect");
}
END_TEST

/* Time is size over speed. `outlier` multiplies the times of the last machine. */
static void write_table(double outlier, const char *start, const char *ending)
{
    g_autoptr(GString) table = g_string_new(start);
    g_string_append_printf(table, "gpu, kernel,size,speed,time_s%s", ending);
    for (int speed = 1000; speed <= 8000; speed += 1000)
        for (int size = 1000; size <= 8000; size += 500)
            g_string_append_printf(table, "g%d,\"k,1\",%d,%d,%g%s", speed, size, speed,
                                   (speed == 8000 ? outlier : 1) * size / speed, ending);
    g_string_append_printf(table, "%snew,\"k,1\",4200,3500,%s", ending, ending);
    g_free(scratch_write("table.csv", table->str));
}

static const char *const learners[] = {"linear", "support_vector", "random_forest"};

START_TEST(learners_find_a_power_law)
{
    write_table(1, _i ? "\xef\xbb\xbf" : "", _i ? "\r\n" : "\n");
    g_autoptr(json_t) result = shell_json("umsim predict table.csv --json -");
    ck_assert_double_lt(json_number_at(result, "mean_errors.linear"), 0.002);
    for (size_t i = 0; i < G_N_ELEMENTS(learners); i++)
        ck_assert_double_eq_tol(
            json_number_at(json_at(result, "predictions.0.times_ns"), learners[i]), 1.2e9, 0.2e9);
}
END_TEST

START_TEST(a_held_out_machine_is_not_seen)
{
    write_table(100, "", "\n");
    g_autoptr(json_t) result = shell_json("umsim predict table.csv --json -");
    ck_assert_str_eq(json_text_at(result, "machines.7.name"), "g8000");
    for (size_t i = 0; i < G_N_ELEMENTS(learners); i++)
        ck_assert_double_eq_tol(
            json_number_at(json_at(result, "machines.7.mean_errors"), learners[i]), 0.99, 0.01);
}
END_TEST

START_TEST(a_sweep_predicts_a_machine_and_a_size_between_its_own)
{
    g_free(scratch_write(
        "s.ini", "[sweep]\ntrace = \"gen:triad,bytes=1MiB\", \"gen:triad,bytes=4MiB\"\n"
                 "policy = zero-copy\n[topology]\nhost_bandwidth = 2GB/s, 4GB/s, 16GB/s\n"));
    g_free(shell_output("umsim sweep s.ini -o s -j 1"));
    const char *question =
        "gen:triad,bytes=2MiB --policy zero-copy --set topology.host_bandwidth=8GB/s";
    g_autoptr(json_t) predicted = shell_json("umsim predict %s --train s --json -", question);
    g_autoptr(json_t) replayed = shell_json("umsim run %s --json -", question);
    ck_assert_uint_eq(json_array_size(json_at(predicted, "learned.machines")), 3);
    ck_assert_double_eq_tol(json_number_at(predicted, "learned.predictions.0.times_ns.linear") /
                                json_number_at(replayed, "job_time_ns"),
                            1, 0.05);
    g_auto(Outcome) other = shell("umsim predict gen:triad,bytes=2MiB --train s");
    assert_status(other, 2);
    assert_contains(other.err, "no runs under --policy nvidia-uvm");
}
END_TEST

static const char *const refusals[][3] = {
    {"host;kernel;time_s\n", "", "t.csv:1: no column for the machine"},
    {"gpu,kernel,size,time_s\na,k,x,1\n", "", "t.csv:2: size is 'x'"},
    {"gpu,kernel,time_s\na,k,1\nb,k\n", "", "t.csv:3: the row has 2 cells"},
    {"gpu,kernel,time_s\na,k,1\na,k,2\n", "", "at least two"},
    {"gpu,kernel,time_s\na,k,1\nb,k,2\n", "[machine.a]\ncores = 1\n",
     "t.csv:3: the facts have no cores"},
    {"gpu,kernel,time_s\n", "[kernel.k]\nthreads = n log n\n", "f.ini:2: 'n log n' is no sum"},
};

START_TEST(a_bad_table_is_refused_with_its_place)
{
    g_free(scratch_write("t.csv", refusals[_i][0]));
    g_free(scratch_write("f.ini", refusals[_i][1]));
    g_auto(Outcome) outcome = shell("umsim predict t.csv --facts f.ini");
    assert_status(outcome, 2);
    assert_contains(outcome.err, refusals[_i][2]);
}
END_TEST

START_TEST(bsp_reaches_its_authors_error_on_his_data)
{
    g_autofree char *path = shared_path("measurements/data/gpuperfpredict/bsp-predictions.csv");
    g_autoptr(json_t) result =
        shell_json("umsim predict '%s' --facts gpuperfpredict --json -", path);
    ck_assert_double_gt(json_number_at(result, "mean_errors.bsp_fitted"), 0);
    ck_assert_double_le(json_number_at(result, "mean_errors.bsp_fitted"), 0.047);
    /* Side 8192 takes 256.5 s on a K40 with lambda = 1, and he predicts 54.0 s. */
    ck_assert_str_eq(json_text_at(result, "groups.0.name"), "MMGU");
    ck_assert_double_eq_tol(json_number_at(result, "groups.0.lambdas.Tesla-K40"), 256.5 / 54.0,
                            0.05);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, bsp_repeats_the_worked_example);
    tcase_add_test(tests, lambda_has_the_least_mean_error);
    tcase_add_test(tests, jacobi_on_an_a100_needs_a_depth_over_six);
    tcase_add_test(tests, perks_caches_what_fits_and_saves_its_traffic);
    tcase_add_test(tests, one_chain_pays_every_latency_and_a_stream_only_bandwidth);
    tcase_add_test(tests, bank_conflicts_multiply_shared_time);
    tcase_add_test(tests, a_superstep_adds_the_busiest_link);
    tcase_add_loop_test(tests, a_stencil_is_recognised_from_its_accesses, 2, 4);
    tcase_add_loop_test(tests, many_loads_to_a_store_do_not_make_a_stencil, 0,
                        G_N_ELEMENTS(no_stencils));
    tcase_add_loop_test(tests, captured_stencils_are_recognised, 0, 2);
    tcase_add_test(tests, a_stencil_over_several_fields_is_recognised);
    tcase_add_test(tests, options_that_change_nothing_are_warned_of);
    tcase_add_loop_test(tests, learners_find_a_power_law, 0, 2);
    tcase_add_test(tests, a_held_out_machine_is_not_seen);
    tcase_add_test(tests, a_sweep_predicts_a_machine_and_a_size_between_its_own);
    tcase_add_loop_test(tests, a_bad_table_is_refused_with_its_place, 0, G_N_ELEMENTS(refusals));
    if (shared_is_present("the gpuperfpredict data"))
        tcase_add_test(tests, bsp_reaches_its_authors_error_on_his_data);
}

/* Accel-Sim traces that the tracer left unfinished, and files that are no traces at all. */
#include "tests/support/studies.h"

#define HEADER "-kernel name = k\n-grid dim = (1,1,1)\n-block dim = (32,1,1)\n\n"
#define LOAD(address) "0 0 0 0 0010 ffffffff 1 R2 LDG.E 1 R4 4 1 " address " 4\n"
#define WHOLE HEADER LOAD("0x7f0000000000") LOAD("0x7f0000000080")
/* What comes before the cut touches other memory, which must leave no allocation behind. */
#define BEGUN HEADER LOAD("0x7e0000000000")

static const char *const cuts[][2] = {
    {BEGUN "0 0 0 0 0010 fffff", "not 'fffff'; the file stops within this line"},
    {HEADER "#BEGIN_TB\nthread block = 0,0,0\nwarp = 0\n",
     "kernel-2.trace:7: the file is cut short"},
    {"", "kernel-2.trace: expected an Accel-Sim kernel header"},
    {NULL, "kernel-2.trace: No such file"},
};

static void write_folder(const char *second_kernel)
{
    assert_succeeds("rm -rf cut && mkdir cut");
    write_file("cut/kernelslist",
               "MemcpyHtoD,0x7f0000000000,4096\nkernel-1.trace\n"
               "MemcpyHtoD,0x7d0000000000,4096\nkernel-2.trace\nkernel-3.trace\n");
    write_file("cut/whole", "MemcpyHtoD,0x7f0000000000,4096\nkernel-1.trace\n");
    write_file("cut/kernel-1.trace", WHOLE);
    write_file("cut/kernel-3.trace", WHOLE LOAD("0x7f0000000100"));
    if (second_kernel)
        write_file("cut/kernel-2.trace", second_kernel);
}

START_TEST(salvage_keeps_the_kernels_before_the_cut)
{
    write_folder(cuts[_i][0]);
    assert_prints(2, cuts[_i][1], "umsim trace info cut");
    assert_prints(2, "(--salvage keeps the whole kernels)", "umsim trace info cut");
    assert_prints(0, "salvaged the 1 whole kernels", "umsim run cut/kernelslist --salvage");
    g_autofree char *whole = shell_output("umsim trace convert cut/whole - | grep -v ^meta");
    assert_output(whole, "umsim trace convert cut - --salvage | grep -v ^meta");
    assert_prints(0, "incomplete=salvaged", "umsim trace convert cut - --salvage");
}
END_TEST

START_TEST(launches_that_are_left_out_are_not_read)
{
    write_folder(cuts[_i][0]);
    assert_output("2\n", "umsim trace convert cut - --kernels 0 | grep -c '^r '");
    assert_output("3\n", "umsim trace convert cut - --kernels 2- | grep -c '^r '");
    assert_prints(2, cuts[_i][1], "umsim run cut --kernels 1-2");
    assert_prints(2, "has 3 launches", "umsim run cut --kernels 3");
}
END_TEST

START_TEST(a_line_that_parses_though_it_is_cut_is_doubted)
{
    write_folder(BEGUN "0 0 0 0 0010 00000001 1 R2 LDG.E 1 R4 4 0 0x7e00000");
    assert_prints(0, "kernel-2.trace: the last line has no ending", "umsim trace info cut");
    assert_output("2\n", "umsim trace convert cut - --salvage | grep -c '^r '");
}
END_TEST

START_TEST(a_sweep_salvages_and_selects_as_run_does)
{
    write_folder(cuts[0][0]);
    write_file("s.ini", "[sweep]\ntrace = cut\n");
    assert_prints(0, "salvaged the 1", "umsim sweep s.ini -o s --salvage && cat s/runs/*.json");
    assert_prints(2, "cut short", "umsim sweep s.ini -o s");
    assert_succeeds("umsim sweep s.ini -o t --kernels 2");
}
END_TEST

/* Each is a format for printf(1). */
static const char *const strangers[][2] = {
    {"SQLite format 3\\0 CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY", "SQLite database from nvprof"},
    {"SQLite format 3\\0 CREATE TABLE notes", "this is an SQLite database"},
    {"NVIDIA Tegra Profiler Report 2024\\0", "an Nsight Systems report"},
    {"NVR\\0\\2", "an Nsight Compute report"},
    {"==7== Profiling result:\\n", "output of nvprof"},
    {"\"Start\",\"Duration\",\"Grid X\"\\n", "output of nvprof"},
    {"Start (ns),Duration (ns),CorrId\\n", "nsys stats"},
    {"\"ID\",\"Process ID\",\"Kernel Name\"\\n", "output of Nsight Compute"},
    {"{\\n \"schema\": \"1.0.2-chakra.0.0.4\", \"nodes\": []}", "for Chakra"},
    {"\\7\\n\\0050.0.4\\4\\10\\0", "Chakra execution trace"},
    {"{\"schemaVersion\": 1, \"traceEvents\": []}", "timeline"},
    {"%%%%MatrixMarket matrix coordinate real general\\n", "gen:bfs,matrix=FILE"},
    {"PK\\3\\4\\0", "a zip archive"},
    {"\\377\\376u\\0m\\0", "UTF-16"},
};

START_TEST(another_tools_file_is_named_for_what_it_is)
{
    assert_succeeds("printf '%s' > f && cp f f.csv", strangers[_i][0]);
    assert_prints(2, strangers[_i][1], "umsim run f");
    assert_prints(2, strangers[_i][1], "umsim analyze f");
    assert_prints(2, strangers[_i][1], "umsim predict f.csv");
}
END_TEST

START_TEST(a_fault_log_is_sent_to_analyze)
{
    write_file("log", "4,1,1,-;s,\n4,2,1,-;f,7f0000000000,1000,0,1\n");
    assert_prints(2, "'umsim analyze' reads it", "umsim run log");
    assert_prints(2, "tar archive; unpack it", "tar czf t.tgz log && umsim trace info t.tgz");
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, salvage_keeps_the_kernels_before_the_cut, 0, G_N_ELEMENTS(cuts));
    tcase_add_loop_test(tests, launches_that_are_left_out_are_not_read, 0, G_N_ELEMENTS(cuts));
    tcase_add_test(tests, a_line_that_parses_though_it_is_cut_is_doubted);
    tcase_add_test(tests, a_sweep_salvages_and_selects_as_run_does);
    tcase_add_loop_test(tests, another_tools_file_is_named_for_what_it_is, 0,
                        G_N_ELEMENTS(strangers));
    tcase_add_test(tests, a_fault_log_is_sent_to_analyze);
}

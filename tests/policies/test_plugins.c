/* The installed headers and library, used as docs/plugins.md tells users to. */
#include "tests/support/command.h"
#include "tests/support/replays.h"

#include <string.h>

/* A program without sanitizers may load a library that has them. */
#define INSTALLED                                                                                  \
    "export PKG_CONFIG_PATH=$(dirname $(find $PWD/root -name umsim.pc)) && "                       \
    "export PKG_CONFIG_SYSROOT_DIR=$PWD/root LD_LIBRARY_PATH=$(dirname $PKG_CONFIG_PATH) && "      \
    "export ASAN_OPTIONS=verify_asan_link_order=0 && "

static void install(void)
{
    g_free(
        shell_output("test -d root || meson install --no-rebuild --tags devel --destdir $PWD/root "
                     "-C $(dirname $(command -v umsim))"));
}

/* Saves each block of the page under the name given before it, and returns the shell blocks. */
static char *unpack_tutorial(void)
{
    g_autofree char *path = source_path("docs/plugins.md"), *page = NULL;
    ck_assert(g_file_get_contents(path, &page, NULL, NULL));
    g_autoptr(GRegex) blocks =
        g_regex_new("(?:as `([a-z.]+)`:\\n\\n)?```([a-z]+)\\n(.*?)```", G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GString *script = g_string_new(NULL);
    for (g_regex_match(blocks, page, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_auto(GStrv) parts = g_match_info_fetch_all(match);
        if (!strcmp(parts[2], "sh"))
            g_string_append(script, parts[3]);
        else
            g_free(scratch_write(parts[1], parts[3]));
    }
    return g_string_free(script, FALSE);
}

START_TEST(the_tutorial_works_as_written)
{
    install();
    g_autofree char *script = unpack_tutorial();
    g_free(scratch_write("tutorial.sh", script));
    g_autofree char *output = shell_output(INSTALLED "sh -e tutorial.sh");
    assert_contains(output, "keep.share");
    assert_contains(output, "48 faults in");
    /* 60% of 77 frames. */
    g_autoptr(json_t) kept = shell_json("cat keep.json");
    assert_result(kept, "counters.keep.kept_frames", 46);
    g_autoptr(json_t) ahead = shell_json("cat ahead.json");
    ck_assert_int_lt(number_in(ahead, "1.kernel_time_ns"),
                     number_in(ahead, "0.kernel_time_ns") * 2 / 3);
    ck_assert_int_gt(number_in(ahead, "1.kernel_time_ns"), number_in(ahead, "2.kernel_time_ns"));
    g_autoptr(json_t) plain =
        shell_json("umsim run gen:triad,bytes=64MiB,passes=3 --oversub 1.25 --json -");
    ck_assert_int_lt(number_in(kept, "moved.bytes"), number_in(plain, "moved.bytes") * 3 / 4);
    g_autofree char *table = shell_output("cat study/results.csv");
    assert_contains(table, "counters.keep.kept_frames");

    g_auto(Outcome) outdated =
        shell(INSTALLED "sed 's/UMSIM_POLICY_HEADER/.interface_version = 99/' keep.c >old.c && "
                        "cc -shared -fPIC $(pkg-config --cflags umsim) old.c -o old.so && umsim "
                        "list roles --plugin old.so");
    assert_status(outdated, 2);
    assert_contains(outdated.err, "interface version 99");
}

START_TEST(every_declared_function_is_exported)
{
    install();
    g_autofree char *missing = shell_output(
        INSTALLED
        "names() { grep -hv '^static\\|^ \\|^#' $(find root -path \"*/umsim/$1\") | grep -o "
        "'umsim_[a-z_]*(' | tr -d '('; }; "
        "nm -D --defined-only $(command -v umsim) >program; nm -D --defined-only "
        "$LD_LIBRARY_PATH/libumsim.so >library; "
        "test $(names 'policy/*.h' | wc -l) -gt 40 || echo too few; "
        "for name in $(names 'policy/*.h'); do grep -qw $name program || echo $name; done; "
        "for name in $(names 'policy/*.h') $(names umsim.h); do grep -qw $name library || "
        "echo $name; done");
    ck_assert_str_eq(missing, "");
}

START_TEST(the_library_reports_errors_and_replays_again)
{
    install();
    g_free(scratch_write(
        "again.c",
        "#include <stdio.h>\n#include <umsim/umsim.h>\n"
        "static void all(UmsimContext *c, UmsimFault *f) { (void)c; f->prefetch = "
        "umsim_pages_range(0, 512); }\n"
        "static const UmsimPolicy own = {UMSIM_POLICY_HEADER, .name = \"own\", .summary = \"\", "
        ".prefetch = all};\n"
        "int main(void) {\n"
        "  UmsimRun *run = umsim_run_new(\"gen:strided,bytes=2MiB,stride=1MiB,passes=2\");\n"
        "  umsim_run_set(run, \"policy.prefetch\", \"own\");\n"
        "  printf(\"%d \", umsim_run_replay(run));\n"
        "  printf(\"%s %f\\n\", umsim_run_error(run), umsim_run_number(run, \"time_ns\"));\n"
        "  umsim_run_add_policy(run, &own);\n"
        "  printf(\"%d \", umsim_run_replay(run));\n"
        "  printf(\"%.0f %zu %s %c\\n\", umsim_run_number(run, \"migration.h2d.bytes\"),\n"
        "    umsim_run_length(run, \"kernels\"), umsim_run_text(run, \"policy\"), "
        "*umsim_run_json(run));\n"
        "  umsim_run_free(run);\n"
        "}\n"));
    g_autofree char *output =
        shell_output(INSTALLED "cc -std=c11 -Wall -Wextra -Wpedantic -Werror again.c "
                               "$(pkg-config --cflags --libs umsim) -o again && ./again");
    assert_contains(output, "2 umsim_run_set: ");
    assert_contains(output, "'own'");
    assert_contains(output, "nan\n0 2097152 2 nvidia-uvm {\n");
}

static void evict_absent(UmsimContext *context G_GNUC_UNUSED, UmsimEviction *eviction)
{
    eviction->victim = 1000;
}

static void evict_to_self(UmsimContext *context G_GNUC_UNUSED, UmsimEviction *eviction)
{
    eviction->victim = 0;
    eviction->destination = eviction->gpu;
}

static void rank_absent(UmsimContext *context, UmsimEviction *eviction)
{
    umsim_rank_frame(context, eviction->gpu, 1000, 0, 0);
}

static void make_room_on_cpu(UmsimContext *context, UmsimEviction *eviction G_GNUC_UNUSED)
{
    umsim_make_room(context, UMSIM_CPU, 1);
}

static const struct {
    void (*evict)(UmsimContext *context, UmsimEviction *eviction);
    const char *message;
} mistakes[] = {
    {evict_absent, "policy wrong: cannot evict frame 1000 of gpu0: it holds no page"},
    {evict_to_self, "policy wrong: cannot evict from gpu0"},
    {rank_absent, "policy wrong: cannot rank frame 1000"},
    {make_room_on_cpu, "policy wrong: umsim_make_room needs a GPU"},
};

START_TEST(impossible_decisions_are_named)
{
    UmsimPolicy wrong = {UMSIM_POLICY_HEADER, .name = "wrong", .summary = "",
                         .evict = mistakes[_i].evict};
    g_autofree char *message = refusal_of_scenario(
        &(Scenario){.trace =
                        "umtrace 1\nalloc 0x200000 0x400000\nkernel k grid=1,1,1 block=32,1,1\n"
                        "cta 0\nwarp 0\nr 0 0x200000:4\nwait\nr 0 0x400000:4\n",
                    .set = "gpu.memory=2MiB policy.eviction=wrong",
                    .plugin = &wrong},
        SIM_ERROR_RUN);
    assert_contains(message, mistakes[_i].message);
}

/* A descriptor from before `needs` existed ends there, whatever follows it in memory. */
START_TEST(a_shorter_descriptor_still_works)
{
    UmsimPolicy old = {UMSIM_POLICY_HEADER, .name = "old", .summary = "", .evict = evict_absent};
    old.descriptor_bytes = offsetof(UmsimPolicy, needs);
    memset(&old.needs, 0xff, sizeof old - old.descriptor_bytes);
    g_autoptr(json_t) result =
        RUN(.trace = "gen:triad,bytes=64KiB", .set = "policy.eviction=old", .plugin = &old);
    assert_result(result, "migration.h2d.bytes", 3 * 64 * KIB);
}

/* A snapshot for 64-bit machines. If one moves, plug-ins that are already built break. */
START_TEST(the_interface_only_grows_at_its_ends)
{
    ck_assert_uint_eq(offsetof(UmsimAllocation, device), 36);
    ck_assert_uint_eq(offsetof(UmsimAdvice, read_mostly), 16);
    ck_assert_uint_eq(offsetof(UmsimKernel, ctas_per_sm), 56);
    ck_assert_uint_eq(offsetof(UmsimFault, mirror), 1288);
    ck_assert_uint_eq(offsetof(UmsimFrameEvent, first_page), 24);
    ck_assert_uint_eq(offsetof(UmsimEviction, destination), 88);
    ck_assert_uint_eq(offsetof(UmsimSchedule, ranks), 52);
    ck_assert_uint_eq(offsetof(UmsimMove, duplicated), 84);
    ck_assert_uint_eq(offsetof(UmsimRevocation, loser), 72);
    ck_assert_uint_eq(offsetof(UmsimAccess, kind), 44);
    ck_assert_uint_eq(offsetof(UmsimKernelEvent, cta), 24);
    ck_assert_uint_eq(offsetof(UmsimBatch, blocks), 8);
    ck_assert_uint_eq(offsetof(UmsimPolicy, on_fence), 304);
    ck_assert_uint_eq(offsetof(UmsimMachine, has_access_counters), 36);
    ck_assert_uint_eq(offsetof(UmsimTouch, lines), 80);
    ck_assert_uint_eq(offsetof(UmsimUse, is_over), 16);
    ck_assert_uint_eq(offsetof(UmsimRequest, absorbed), 70);
    ck_assert_uint_eq(offsetof(UmsimFence, delay_ps), 8);
    ck_assert_uint_eq(offsetof(UmsimTranslation, skips_host_tlb), 73);
    ck_assert_uint_eq(offsetof(UmsimInvalidation, awaits_walks), 104);
    ck_assert_uint_eq(sizeof(UmsimPages), 64);
    ck_assert_uint_eq(sizeof(UmsimParameter), 48);
    ck_assert_uint_eq(sizeof(UmsimRange), 32);
    ck_assert_uint_eq(sizeof(UmsimLineBytes), 16);
    ck_assert_uint_eq(UMSIM_MEMORY_EVERYWHERE, 4);
    ck_assert_uint_eq(UMSIM_CAUSE_POLICY, 5);
    ck_assert_uint_eq(UMSIM_FRAME_EMPTIED, 2);
    ck_assert_uint_eq(UMSIM_TEXT, 6);
    ck_assert_uint_eq(UMSIM_IS_BOUND, 8);
    ck_assert_uint_eq(UMSIM_ATOMIC, 2);
    ck_assert_uint_eq(UMSIM_HOST_WALK, 3);
    ck_assert_uint_eq(UMSIM_IN_FLIGHT, 2);
    ck_assert_uint_eq(UMSIM_WRITE_BACK, 3);
    ck_assert_uint_eq(UMSIM_REQUEST, 5);
}

START_TEST(a_plug_in_built_with_the_first_release_still_works)
{
    g_free(unpack_tutorial());
    g_autofree char *headers = source_path("tests/data/release-0.1");
    g_autoptr(json_t) result =
        shell_json("cc -shared -fPIC -I '%s' keep.c -o released.so && umsim run "
                   "gen:triad,bytes=16MiB,passes=4 "
                   "--oversub 1.25 --plugin released.so --policy nvidia-uvm+keep --json -",
                   headers);
    assert_result(result, "counters.keep.kept_frames", 14); /* 70% of 20 frames */
}

/* ctypes opens libraries with RTLD_LOCAL. */
START_TEST(a_plug_in_loads_under_python_ctypes)
{
    install();
    g_free(unpack_tutorial());
    g_free(scratch_write("host.py",
                         "import ctypes\n"
                         "umsim = ctypes.CDLL('libumsim.so')\n"
                         "umsim.umsim_run_new.restype = ctypes.c_void_p\n"
                         "run = ctypes.c_void_p(umsim.umsim_run_new(b'gen:triad,bytes=8KiB'))\n"
                         "umsim.umsim_run_add_plugin(run, b'keep.so')\n"
                         "umsim.umsim_run_set(run, b'policy.eviction', b'keep')\n"
                         "print(umsim.umsim_run_replay(run))\n"));
    g_autofree char *status =
        shell_output(INSTALLED "cc -shared -fPIC $(pkg-config --cflags umsim) keep.c -o keep.so && "
                               "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 python3 host.py");
    ck_assert_str_eq(status, "0\n");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_plug_in_built_with_the_first_release_still_works);
    tcase_add_test(tests, a_plug_in_loads_under_python_ctypes);
    tcase_add_test(tests, the_tutorial_works_as_written);
    tcase_add_test(tests, every_declared_function_is_exported);
    tcase_add_test(tests, the_library_reports_errors_and_replays_again);
    tcase_add_loop_test(tests, impossible_decisions_are_named, 0, G_N_ELEMENTS(mistakes));
    tcase_add_test(tests, a_shorter_descriptor_still_works);
    tcase_add_test(tests, the_interface_only_grows_at_its_ends);
}

/* Bad input gets its place, its cause and status 2, at once and in little memory. */
#include "tests/support/command.h"
#include "tests/support/replays.h"
#include "traces/format/binary.h"
#include "traces/format/record.h"

/* AddressSanitizer reserves terabytes of addresses. */
#ifdef __SANITIZE_ADDRESS__
#define CAPPED "ulimit -t 10; "
#else
#define CAPPED "ulimit -t 10; ulimit -v 1000000; "
#endif

#define TRIAD "run gen:triad,bytes=64KiB "
#define KERNEL "kernel k grid=1,1,1 block=32,1,1\ncta 0\nwarp 0\n"
#define TEN(text) text text text text text text text text text text

static const struct {
    const char *arguments, *file, *message;
} cases[] = {
    {"rnu x", "", "did you mean 'run'"},
    {TRIAD "--polcy x", "", "did you mean '--policy'"},
    {TRIAD "--policy nvidia-umv", "", "did you mean 'nvidia-uvm'"},
    {TRIAD "--set gpu.memroy=1GiB", "", "did you mean 'gpu.memory'"},
    {TRIAD "--gpus 9", "", "8"},
    {TRIAD "--oversub 0", "", "--oversub"},
    {TRIAD "--warmup 1", "", "nothing to count"},
    {TRIAD "--repeat 18446744073709551615", "", "--repeat"},
    {"run missing.umt", "", "missing.umt: "},
    {"run gen:triad,bytes=18446744073709551615", "", "bytes"},
    {"run gen:triad,bytes=2TiB,passes=1000000", "", "limit"},
    {TRIAD "-c f", "[gpu]\n\nmemory = 18446744073709551615\n", "f:3: "},
    {TRIAD "-c f", "[link.pcie]\nbandwidth = 0GB/s\n", "f:2: "},
    {TRIAD "-c f", "[gpu]\nmemory_latency = 350\n", "f:2: "},
    {TRIAD "-c f", "memory = 1GiB\n", "f:1: "},
    {TRIAD "-c f", "[gpu]\nmemory = 1MiB\n", "f:2: "},
    {TRIAD "-c f", "[preset]\ninclude = f\n", "f:2: "},
    {TRIAD "--gpus 2 --system f", "[topology]\ngpus = 2\n[link.pcie]\nconnect = gpu0-cpu0\n",
     "gpu1"},
    {TRIAD "--gpus 32 --system f",
     "[topology]\ngpus = 32\n[link.pcie]\nconnect = gpu*-cpu0\n[gpu]\nsms = 1024\n[cache]\nl1_size "
     "= 16MiB\n[tlb]\nl1_entries = 1048576\n",
     "limit"},
    {"run f", "umtrace 1\nalloc 0x1000 18446744073709551615\n", "f:2: "},
    {"run f", "umtrace 1\n" KERNEL "r 0 0xffffffffffffffff:4\n", "f:5: "},
    {"run f", "umtrace 1\n" KERNEL "r 0 0:4:18446744073709551615:4\n", "f:5: "},
    {"run f", "umtrace 1\nkernel k grid=4294967295,4294967295,4294967295 block=1,1,1\n", "f:2: "},
    {"run f", "umtrace 1\n" TEN(TEN("idle 86400000000000\n")), "53 days"},
    {"run f", "umtrace 1\n" KERNEL TEN(TEN("compute 86400000000000\n")), "53 days"},
};

START_TEST(it_is_refused)
{
    g_free(scratch_write("f", cases[_i].file));
    g_auto(Outcome) outcome = shell(CAPPED "umsim %s", cases[_i].arguments);
    assert_status(outcome, 2);
    assert_contains(outcome.err, cases[_i].message);
}

/* Its header says that four gigabytes follow. */
START_TEST(a_record_that_claims_to_be_huge_is_refused)
{
    struct {
        BinaryMarker marker;
        uint32_t header[RECORD_HEADER_BYTES / 4];
    } file = {{"", GUINT64_TO_LE(BINARY_VERSION)},
              {GUINT32_TO_LE(RECORD_CHUNK), UINT32_MAX, UINT32_MAX, 0}};
    memcpy(file.marker.magic, BINARY_MAGIC, sizeof file.marker.magic);
    g_autofree char *path = scratch_path("huge.umt");
    ck_assert(g_file_set_contents(path, (const char *)&file, sizeof file, NULL));
    g_auto(Outcome) outcome = shell(CAPPED "umsim run huge.umt");
    assert_status(outcome, 2);
    assert_contains(outcome.err, "huge.umt: at byte 16: the record is damaged: it claims more");
}

START_TEST(every_number_has_a_range)
{
    g_autoptr(Setup) setup = setup_new();
    g_autoptr(json_t) keys = config_schema_json(setup->defaults);
    ck_assert_uint_gt(json_array_size(keys), 200);
    for (size_t i = 0; i < json_array_size(keys); i++) {
        g_autofree char *key =
            g_strdelimit(g_strdup(json_text_at(json_array_get(keys, i), "name")), "*", 'x');
        const Setting *setting = config_find_setting(setup->defaults, key, NULL);
        ck_assert_msg(setting->type != SETTING_IS_QUANTITY ||
                          (setting->least <= setting->most && setting->most <= INT64_MAX),
                      "%s", key);
    }
}

START_TEST(a_file_typed_on_windows_configures_alike)
{
    g_free(scratch_write("clean.ini", "[gpu]\nmemory = 4MiB\n[host]\npage_size = 64KiB\n"));
    g_free(scratch_write(
        "typed.ini",
        "\xef\xbb\xbf; mine\r\n[gpu] \r\n\r\n\tmemory\t=\t4 MiB  \r\n[host]\r\npage_size=64KiB"));
    g_autofree char *clean = shell_output("umsim " TRIAD "-c clean.ini --json -");
    g_autofree char *typed = shell_output("umsim " TRIAD "-c typed.ini --json -");
    ck_assert(g_str_equal(clean, typed));
    assert_contains(clean, "\"host.page_size\": 65536");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_is_refused, 0, G_N_ELEMENTS(cases));
    tcase_add_test(tests, a_record_that_claims_to_be_huge_is_refused);
    tcase_add_test(tests, every_number_has_a_range);
    tcase_add_test(tests, a_file_typed_on_windows_configures_alike);
}

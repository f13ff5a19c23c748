/* The bundled recordings against an H200's captures of the same programs. */
#include "tests/support/census.h"
#include "tests/support/replays.h"

#include <string.h>

/* The segment's number and size, and the offset in it, of each of the first tensors. */
static char *places_of(const Trace *trace, guint count)
{
    g_autoptr(GArray) segments = ranges_of(trace, ITEM_ALLOC), writes = ranges_of(trace, ITEM_HOST);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < count; i++)
        for (guint k = 0; k < segments->len; k++)
            if (!address_ranges_compare(&range_at(segments, k), &range_at(writes, i)))
                g_string_append_printf(text, "%u/%" PRIu64 "+%" PRIu64 " ", k,
                                       range_at(segments, k).bytes,
                                       range_at(writes, i).address - range_at(segments, k).address);
    return g_string_free(text, FALSE);
}

static const struct {
    const char *name;
    guint model_tensors;
    double tolerance;
} captured[] = {{"gpt2-decode", 148, 0.15}, {"resnet18-train", 122, 0.35}};

static char *path_of(const char *folder, int program, const char *suffix)
{
    g_autofree char *name = g_strconcat(folder, captured[program].name, suffix, NULL);
    return g_str_has_suffix(suffix, ".jsonl.zst") ? shared_path(name) : source_path(name);
}

static double job_ns(const Trace *trace, const char *policy)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Setup) setup = setup_new();
    Config *config = setup_configure(setup, "h200-pcie", policy, NULL, &error);
    g_autoptr(json_t) result =
        replay_once(trace, config, &(ReplayOptions){setup, "", policy, .check = false}, &error);
    assert_no_error(error);
    return json_number_at(result, "job_time_ns");
}

START_TEST(a_recording_is_placed_and_timed_as_its_capture)
{
    static const char *const fastest_first[][3] = {{"accord", "zero-copy", "nvidia-uvm"},
                                                   {"accord", "nvidia-uvm", "zero-copy"}};
    g_autofree char *path = path_of("traces/suites/ai/", _i, ".umt");
    g_autofree char *capture_path = path_of("traces/samples/", _i, ".umt.txt.zst");
    g_autoptr(Trace) capture = open_trace(capture_path), recording = open_trace(path);
    g_autofree char *expected = places_of(capture, captured[_i].model_tensors);
    g_autofree char *places = places_of(recording, captured[_i].model_tensors);
    ck_assert_msg(!strcmp(places, expected), "%.400s\n%.400s", places, expected);
    double before_ns[2] = {0};
    for (size_t i = 0; i < 3; i++) {
        double ns[] = {job_ns(recording, fastest_first[_i][i]),
                       job_ns(capture, fastest_first[_i][i])};
        ck_assert_double_eq_tol(ns[0] / ns[1], 1, captured[_i].tolerance);
        ck_assert(ns[0] > before_ns[0] && ns[1] > before_ns[1]);
        memcpy(before_ns, ns, sizeof ns);
    }
}

/* Another recorder wrote those, with views, and with the models on fake CPU tensors. */
START_TEST(an_independent_recording_has_the_same_kernels)
{
    g_autofree char *ours = path_of("traces/suites/ai/", _i, ".umt");
    g_autofree char *theirs = path_of("traces/tensors/", _i, ".tensors.jsonl.zst");
    Census census = census_of(ours), other = census_of(theirs);
    ck_assert_uint_eq(census.kernels, other.kernels);
    ck_assert_double_eq_tol((double)census.sector_bytes / (double)other.sector_bytes, 1, 0.001);
}

START_TEST(a_recording_of_70_billion_parameters_opens)
{
    g_autofree char *path =
        shared_path("traces/tensors/llama3-70b-prefill-decode.tensors.jsonl.zst");
    g_autoptr(Trace) trace = open_trace(path);
    ck_assert_str_eq(trace_meta(trace, "peak_tensor_bytes"), "141414912512");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_recording_is_placed_and_timed_as_its_capture, 0, 2);
    if (!shared_is_present("another recorder's recordings"))
        return;
    tcase_add_loop_test(tests, an_independent_recording_has_the_same_kernels, 0, 2);
    tcase_add_test(tests, a_recording_of_70_billion_parameters_opens);
}

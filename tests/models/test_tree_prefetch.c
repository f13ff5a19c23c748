/* The tree prefetcher on inputs whose answers were checked against the routines of NVIDIA's driver
 * (release 595.45.04). Each example runs through the whole driver. */
#include "tests/support/replays.h"

#define BLOCK UINT64_C(0x200000)
#define PAGE UINT64_C(4096)

typedef struct {
    const char *resident, *faults, *prefetched;
    unsigned pages, padding;
    const char *thrashing, *set, *preferred;
    bool untouched;
} Example;

static const Example examples[] = {
    {"", "5", .prefetched = "0-4 6-15"},
    {"0-15", "16", .prefetched = "17-31"},
    {"0-31", "32", .prefetched = "33-63"},
    {"0-255", "256", .prefetched = "257-511"},
    {"", "0 16 32", .prefetched = "1-15 17-31 33-63"},
    {"0-31 64-79", "32", .prefetched = "33-63"},
    {"0-244", "496", .prefetched = "497-511"},
    {"0-245", "496", .prefetched = "246-495 497-511"},
    {"0-47", "80", "48-79 81-95", .pages = 96},
    {"0-31", "80", "81-95", .pages = 96},
    {"", "3", "0-2 4-9", .pages = 10},
    {"", "5", "", .thrashing = "7"},
    {"0-31", "32", "33-49 51-63", .thrashing = "50"},
    {"", "5", "0-4 6-511", .set = "nvidia-tree.threshold=1%"},
    {"", "5", "", .set = "nvidia-tree.threshold=100%"},
    {"", "0", "1-15", .set = "nvidia-tree.threshold=50%"},
    {"", "0", "4-11", .pages = 508, .padding = 4},
    {"", "5", "0-4 6-511", .preferred = "gpu0", .untouched = true},
    {"", "5", "0-4 6-15", .preferred = "gpu0"},
    /* gpu0 cannot reach gpu1, so the page comes to gpu0 all the same. */
    {"", "5", "", .preferred = "gpu1"},
    {"", "5", "0-4 6-15", .preferred = "gpu1", .set = "nvidia-tree.away_from_preferred=on"},
};

static UmsimPages parse_pages(const char *text, unsigned padding)
{
    UmsimPages pages = {{0}};
    for (char *end = NULL; text && *text; text = end) {
        unsigned first = (unsigned)g_ascii_strtoull(text, &end, 10);
        unsigned last = *end == '-' ? (unsigned)g_ascii_strtoull(end + 1, &end, 10) : first;
        pages = umsim_pages_or(pages, umsim_pages_range(first + padding, last + padding + 1));
    }
    return pages;
}

static UmsimPages thrashing_pages, prefetched_pages;

static void mark_thrashing(UmsimContext *context G_GNUC_UNUSED, UmsimFault *fault)
{
    fault->contended = fault->requester == UMSIM_CPU ? (UmsimPages){{0}} : thrashing_pages;
}

static void note_prefetches(UmsimContext *context G_GNUC_UNUSED, const UmsimMove *move)
{
    if (move->cause == UMSIM_CAUSE_PREFETCHER && move->to == UMSIM_GPU(0))
        prefetched_pages = umsim_pages_or(prefetched_pages, move->pages);
}

static const UmsimPolicy probe = {UMSIM_POLICY_HEADER, .name = "probe", .summary = "Watches",
                                  .throttle = mark_thrashing, .on_move = note_prefetches};

static char *trace_of(const Example *example)
{
    uint64_t start = BLOCK + example->padding * PAGE;
    uint64_t bytes = (example->pages ? example->pages : 512) * PAGE;
    g_autofree char *range = g_strdup_printf("%" PRIu64 " %" PRIu64, start, bytes);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "umtrace 1\nalloc %s\n", range);
    if (!example->untouched)
        g_string_append_printf(text, "host w %s\n", range);
    if (example->preferred)
        g_string_append_printf(text, "advise %s preferred %s\n", range, example->preferred);
    UmsimPages resident = parse_pages(example->resident, 0),
               faults = parse_pages(example->faults, 0);
    UMSIM_FOR_EACH_PAGE (page, &resident)
        g_string_append_printf(text, "prefetch %" PRIu64 " 4096 gpu0\n", start + page * PAGE);
    g_string_append(text, "kernel k grid=1,1,1 block=32,1,1 gpu=0\ncta 0\nwarp 0\n");
    UMSIM_FOR_EACH_PAGE (page, &faults)
        g_string_append_printf(text, "r 0 %" PRIu64 ":32\n", start + page * PAGE);
    return g_string_free(text, FALSE);
}

START_TEST(worked_example)
{
    const Example *example = &examples[_i];
    g_autofree char *trace = trace_of(example);
    g_autofree char *set =
        g_strjoin(" ", "policy.thrashing=probe faults.lock=off", example->set, NULL);
    thrashing_pages = parse_pages(example->thrashing, example->padding);
    prefetched_pages = (UmsimPages){{0}};
    g_autoptr(json_t) result = RUN(.trace = trace, .set = set, .plugin = &probe);
    UmsimPages expected = parse_pages(example->prefetched, example->padding);
    assert_result(result, "faults.gpu_batches", 1);
    ck_assert_mem_eq(&prefetched_pages, &expected, sizeof expected);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, worked_example, 0, G_N_ELEMENTS(examples));
}

/* Random programs on random machines under random combinations of policies finish clean under
 * --check, complete every access, and give the same result twice. A third run fast.
 * UMSIM_PROPERTY_SEEDS=FIRST-END tries other seeds. */
#include "sim/random.h"
#include "tests/support/replays.h"

enum { ARRAYS = 4, BATCHES = 8 };

typedef struct {
    Random random;
    unsigned gpus;
    GString *text;
    uint64_t bytes[ARRAYS];
    int64_t accesses;
} Author;

static unsigned below(Author *author, uint64_t bound)
{
    return (unsigned)random_below(&author->random, bound);
}

static const char *pick_from(Author *author, const char *const *choices, size_t count)
{
    return choices[below(author, count)];
}

#define PICK(author, ...)                                                                          \
    pick_from(author, (const char *const[]){__VA_ARGS__},                                          \
              sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *))
#define SAY(author, ...) g_string_append_printf((author)->text, __VA_ARGS__)

/* The first two share a block. */
static uint64_t array_address(unsigned array)
{
    return array ? 8 * MIB * array : 8 * MIB - 64 * KIB;
}

static void allocate(Author *author, unsigned array)
{
    uint64_t most_bytes = array ? 6 * MIB : 64 * KIB;
    author->bytes[array] = 8 * KIB + below(author, most_bytes - 8 * KIB);
    SAY(author, "alloc %" PRIu64 " %" PRIu64 " kind=%s\n", array_address(array) + MIB,
        author->bytes[array],
        PICK(author, "managed", "managed", "managed", "device", "pinned", "system"));
}

/* With room for 4 KiB behind it. Most are near the start, so that pages are shared. */
static uint64_t some_address(Author *author, unsigned array)
{
    uint64_t room = author->bytes[array] - 4 * KIB;
    return array_address(array) + MIB +
           below(author, below(author, 2) ? room : MIN(room, 32 * KIB));
}

static void write_range(Author *author, uint64_t most_bytes)
{
    unsigned array = below(author, ARRAYS);
    uint64_t address = some_address(author, array);
    uint64_t room = array_address(array) + MIB + author->bytes[array] - address;
    SAY(author, " %" PRIu64 " %u", address, 1 + below(author, MIN(room, most_bytes)));
}

static void write_place(Author *author)
{
    unsigned place = below(author, author->gpus + 1);
    if (place)
        SAY(author, " gpu%u", place - 1);
    else
        SAY(author, " cpu");
}

static void write_warp(Author *author, bool has_grid_barrier, unsigned warp)
{
    SAY(author, "warp %u\n", warp);
    for (unsigned ops = below(author, 8); ops; ops--, author->accesses++) {
        const char *kind = PICK(author, "r", "r", "r", "w", "a");
        uint64_t address = some_address(author, below(author, ARRAYS));
        SAY(author, "%s %u %" PRIu64 ":%s\n", kind, ops, address,
            PICK(author, "4", "128", "4096", "4:32:128"));
        SAY(author, "%s", PICK(author, "", "", "", "wait\n", "compute 3000\n"));
    }
    SAY(author, "%s",
        !has_grid_barrier ? PICK(author, "", "bar\n")
        : warp            ? "bar\nbar\n"
                          : "bar\ngridbar\nbar\n");
}

static void write_kernel(Author *author)
{
    unsigned columns = 1 + below(author, 6), rows = 1 + below(author, 4);
    bool has_grid_barrier = !below(author, 6);
    SAY(author, "kernel k%u grid=%u,%u,1 block=64,1,1", below(author, 2), columns, rows);
    SAY(author, "%s", PICK(author, "", " native_ns=20000"));
    /* Two kernels that each wait for the other's SMs would hang on a real GPU too. */
    SAY(author, " stream=%u", has_grid_barrier ? 0 : below(author, 3));
    if (!below(author, 3))
        SAY(author, " gpu=%u", below(author, author->gpus));
    for (unsigned cta = 0; cta < columns * rows; cta++) {
        SAY(author, "\ncta %u\n", cta);
        write_warp(author, has_grid_barrier, 0);
        write_warp(author, has_grid_barrier, 1);
    }
}

static void write_item(Author *author)
{
    const char *kind = PICK(author, "kernel", "kernel", "kernel", "kernel", "host r", "host w",
                            "fill", "prefetch", "advise", "free", "sync");
    if (g_str_equal(kind, "kernel")) {
        write_kernel(author);
        return;
    }
    if (g_str_equal(kind, "free")) {
        unsigned array = below(author, ARRAYS);
        SAY(author, "free %" PRIu64 "\n", array_address(array) + MIB);
        allocate(author, array);
        return;
    }
    SAY(author, "%s", kind);
    if (!g_str_equal(kind, "sync"))
        write_range(author, g_str_equal(kind, "fill") || *kind == 'h' ? 128 * KIB : 4 * MIB);
    const char *advice = *kind == 'a' ? PICK(author, " read-mostly", " no-read-mostly",
                                             " preferred", " accessed-by", " no-accessed-by")
                                      : "";
    SAY(author, "%s", advice);
    if (*kind == 'p' || (*kind == 'a' && !strstr(advice, "mostly")))
        write_place(author);
    SAY(author, "%s\n", *kind == 'a' ? "" : PICK(author, "", "", " stream=1"));
}

static char *choose_settings(Author *author)
{
    GString *set = g_string_new(NULL);
    g_string_printf(set, "run.gpus=%u gpu.sms=%u cache.l2_size=256KiB cache.l1_size=16KiB",
                    author->gpus, 1 + below(author, 4));
    g_string_append(set, PICK(author, " gpu.memory=2MiB", " gpu.memory=6MiB", " gpu.memory=64MiB"));
    g_string_append(set, PICK(author, "", "", " host.page_size=64KiB", " gpu.page_size=64KiB",
                              " gpu.frame_size=64KiB"));
    for (int i = 0; i < 2; i++)
        g_string_append(
            set, PICK(author, "", " access_counters.enabled=on access_counters.threshold=4",
                      " trace.atomics=system", " driver.dirty_tracking=on", " driver.batch_size=2",
                      " gpu.ctas_per_sm=1", " driver.replay=once", " faults.per_micro_tlb=1",
                      " driver.peer_copies=off", " faults.buffer_entries=2"));
    return g_string_free(set, FALSE);
}

static char *choose_policy(Author *author, const json_t *presets, const json_t *policies)
{
    GString *policy = g_string_new(
        json_text_at(json_array_get(presets, below(author, json_array_size(presets))), "name"));
    for (unsigned added = below(author, 3); added; added--)
        g_string_append_printf(
            policy, "+%s",
            json_text_at(json_array_get(policies, below(author, json_array_size(policies))),
                         "name"));
    return g_string_free(policy, FALSE);
}

/* False if the combination was refused, as some must be. */
static bool try_seed(uint64_t seed, const json_t *presets, const json_t *policies)
{
    g_autoptr(GString) text = g_string_new("umtrace 1\n");
    Author author = {.random = {seed}, .text = text};
    author.gpus = 1 + below(&author, 4);
    const char *system = PICK(&author, NULL, "dgx-h100", "ac922", "s822lc", "mi250x", "mcm-4",
                              "grit-4", "iommu-4", "mgpusim", "dgx1-p100");
    g_autofree char *set = choose_settings(&author),
                    *policy = choose_policy(&author, presets, policies);
    for (unsigned array = 0; array < ARRAYS; array++)
        allocate(&author, array);
    for (unsigned items = 2 + below(&author, 12); items; items--)
        write_item(&author);
    g_autofree char *keys = g_strconcat(seed % 3 == 2 ? "run.fidelity=fast " : "", set, NULL);
    Scenario scenario = {text->str, system, policy, keys, NULL};
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) result = try_scenario(&scenario, &error);
    if (!result && error->code == SIM_ERROR_INPUT && !strstr(error->message, "53 days"))
        return false;
    ck_assert_msg(result, "seed %" PRIu64 ", %s on %s with %s: %s", seed, policy,
                  system ? system : "round.ini", keys, error->message);
    g_autoptr(json_t) again = run_scenario(&scenario);
    ck_assert_msg(number_in(result, "accesses.total") == author.accesses &&
                      json_equal(result, again),
                  "seed %" PRIu64, seed);
    return true;
}

START_TEST(random_replays_hold)
{
    const char *seeds = g_getenv("UMSIM_PROPERTY_SEEDS");
    g_auto(GStrv) ends = g_strsplit(seeds ? seeds : "0-320", "-", 2);
    uint64_t first = g_ascii_strtoull(ends[0], NULL, 10), end = g_ascii_strtoull(ends[1], NULL, 10),
             accepted = 0;
    g_autoptr(Setup) setup = setup_new();
    g_autoptr(json_t) presets = setup_policies_json(setup);
    g_autoptr(json_t) policies = policy_catalog_json(setup->catalog);
    for (uint64_t seed = first + (uint64_t)_i; seed < end; seed += BATCHES)
        accepted += try_seed(seed, presets, policies);
    ck_assert_uint_ge(accepted * BATCHES * 2, end - first);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, random_replays_hold, 0, BATCHES);
}

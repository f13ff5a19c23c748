/* The textbook eviction policies against plain models, on seeded serial traces. Each item is an
 * allocation that fills one frame, so that a result gives the misses of each. */
#include "tests/support/replays.h"

#include "sim/random.h"

enum { MOST_ITEMS = 16, MOST_FRAMES = 8 };

typedef struct {
    unsigned items, frames, length;
    unsigned frame_bytes;
    unsigned order[300];
} Sequence;

/* Low items are more popular, so that frequency and recency both matter. */
static void draw(Sequence *sequence, uint64_t seed)
{
    Random random = {hash_mix(seed)};
    for (unsigned i = 0; i < sequence->length; i++) {
        unsigned a = (unsigned)(random_next(&random) % sequence->items);
        unsigned b = (unsigned)(random_next(&random) % sequence->items);
        sequence->order[i] = i % 2 ? a : MIN(a, b);
    }
}

static json_t *replay(const Sequence *sequence, const char *eviction)
{
    g_autoptr(GString) trace = g_string_new("umtrace 1\n");
    for (unsigned item = 0; item < sequence->items; item++)
        g_string_append_printf(trace, "alloc %u %u\n", (2 << 20) + item * sequence->frame_bytes,
                               sequence->frame_bytes);
    g_string_append(trace, "kernel k grid=1,1,1 block=32,1,1\ncta 0\nwarp 0\n");
    for (unsigned i = 0; i < sequence->length; i++)
        g_string_append_printf(trace, "r 0 %u:4\nwait\n",
                               (2 << 20) + sequence->order[i] * sequence->frame_bytes);
    g_autofree char *set =
        g_strdup_printf("policy.eviction=%s gpu.frame_size=%uB gpu.memory=%uB", eviction,
                        sequence->frame_bytes, sequence->frames * sequence->frame_bytes);
    return RUN(.trace = trace->str, .policy = "on-touch", .set = set);
}

typedef enum { LRU, FIFO, CLOCK, MRU, LFU, KINDS } Kind;
static const char *const names[KINDS] = {"lru", "fifo", "clock", "mru", "lfu"};

typedef struct {
    unsigned item, filled_at, used_at, uses;
    bool referenced;
} Slot;

static bool goes_before(Kind kind, const Slot *a, const Slot *b)
{
    if (kind == LRU || kind == MRU)
        return (a->used_at < b->used_at) == (kind == LRU);
    return kind == LFU && a->uses != b->uses ? a->uses < b->uses : a->filled_at < b->filled_at;
}

static unsigned choose_victim(Kind kind, Slot *slots, unsigned count, unsigned *hand)
{
    unsigned victim = 0;
    if (kind == CLOCK) {
        for (; slots[*hand % count].referenced; ++*hand)
            slots[*hand % count].referenced = false;
        return (*hand)++ % count;
    }
    for (unsigned i = 1; i < count; i++)
        if (goes_before(kind, &slots[i], &slots[victim]))
            victim = i;
    return victim;
}

static void count_misses(Kind kind, const Sequence *sequence, unsigned *misses)
{
    Slot slots[MOST_FRAMES] = {0};
    for (unsigned now = 0, filled = 0, hand = 0; now < sequence->length; now++) {
        unsigned item = sequence->order[now], slot = 0;
        while (slot < filled && slots[slot].item != item)
            slot++;
        if (slot == filled) {
            misses[item]++;
            slot = filled < MOST_FRAMES ? filled++ : choose_victim(kind, slots, MOST_FRAMES, &hand);
            slots[slot] = (Slot){.item = item, .filled_at = now};
        }
        slots[slot].used_at = now;
        slots[slot].uses++;
        slots[slot].referenced = true;
    }
}

static const unsigned frame_sizes[] = {4 << 10, 64 << 10, 2 << 20};

START_TEST(misses_equal_a_plain_models)
{
    Kind kind = (Kind)(_i % KINDS);
    Sequence sequence = {MOST_ITEMS, MOST_FRAMES, 300, frame_sizes[_i / KINDS % 3], {0}};
    draw(&sequence, (uint64_t)_i);
    unsigned misses[MOST_ITEMS] = {0};
    count_misses(kind, &sequence, misses);
    g_autoptr(json_t) result = replay(&sequence, names[kind]);
    for (unsigned item = 0; item < MOST_ITEMS; item++) {
        g_autofree char *faults = g_strdup_printf("allocations.%u.faults.gpu", item);
        assert_result(result, faults, misses[item]);
    }
}

/* Tries every victim at every miss. */
static unsigned fewest_misses(const Sequence *sequence, unsigned now, unsigned resident)
{
    if (now == sequence->length)
        return 0;
    unsigned wanted = 1U << sequence->order[now], fewest = UINT_MAX;
    if (resident & wanted || (unsigned)__builtin_popcount(resident) < sequence->frames)
        return !(resident & wanted) + fewest_misses(sequence, now + 1, resident | wanted);
    for (unsigned victim = 1; victim <= resident; victim *= 2)
        if (resident & victim) {
            unsigned misses = fewest_misses(sequence, now + 1, (resident & ~victim) | wanted);
            fewest = MIN(fewest, misses);
        }
    return 1 + fewest;
}

START_TEST(belady_equals_brute_force)
{
    Sequence sequence = {7, 3, 22, frame_sizes[_i % 3], {0}};
    draw(&sequence, (uint64_t)_i);
    g_autoptr(json_t) result = replay(&sequence, "belady");
    assert_result(result, "faults.gpu", fewest_misses(&sequence, 0, 0));
}

/* With uniform victims, a loop over 9 items in 8 frames misses once in 4.5 accesses: the absent
 * item is 1 to 8 steps away. LRU would miss on all 300. */
START_TEST(random_victims_are_uniform)
{
    Sequence sequence = {9, 8, 300, 4096, {0}};
    for (unsigned i = 0; i < sequence.length; i++)
        sequence.order[i] = i % sequence.items;
    g_autoptr(json_t) result = replay(&sequence, "random-eviction");
    ck_assert_double_eq_tol((double)number_in(result, "faults.gpu"), 8 + 292 / 4.5, 13);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, misses_equal_a_plain_models, 0, KINDS * 6);
    tcase_add_loop_test(tests, belady_equals_brute_force, 0, 30);
    tcase_add_test(tests, random_victims_are_uniform);
}

#include "models/analytic/profile/reuse.h"

#include <string.h>

enum { WORD_BITS = 64, BUCKET_BITS = 5, BUCKETS_PER_DOUBLING = 1 << BUCKET_BITS, LEAST_WORDS = 64 };

/* Inline, since the builtin is a library call unless the build targets a newer processor. */
static inline uint32_t count_bits(uint64_t word)
{
    word -= word >> 1 & UINT64_C(0x5555555555555555);
    word = (word & UINT64_C(0x3333333333333333)) + (word >> 2 & UINT64_C(0x3333333333333333));
    word = (word + (word >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    return (uint32_t)(word * UINT64_C(0x0101010101010101) >> 56);
}

void reuse_stack_clear(ReuseStack *stack)
{
    g_free(stack->stamps);
    g_free(stack->live);
    g_free(stack->word_sums);
}

static void add_to_word_sum(ReuseStack *stack, uint32_t word, uint32_t amount)
{
    for (; word < stack->words; word |= word + 1)
        stack->word_sums[word] += amount;
}

static uint32_t stamps_before(const ReuseStack *stack, uint32_t stamp)
{
    uint32_t word = stamp / WORD_BITS;
    uint32_t sum = count_bits(stack->live[word] & ((UINT64_C(1) << stamp % WORD_BITS) - 1));
    for (; word; word &= word - 1)
        sum += stack->word_sums[word - 1];
    return sum;
}

static inline void set_stamp(ReuseStack *stack, uint32_t stamp)
{
    uint32_t word = stamp / WORD_BITS;
    stack->live[word] |= UINT64_C(1) << stamp % WORD_BITS;
    stack->now = stamp + 1;
    if (stack->now % WORD_BITS == 0)
        add_to_word_sum(stack, word, count_bits(stack->live[word]));
}

/* Stamps have run out: each item takes its rank, which leaves most of them free again. */
static void renumber(ReuseStack *stack)
{
    for (uint32_t item = 0; item < stack->item_capacity; item++)
        if (stack->stamps[item])
            stack->stamps[item] = stamps_before(stack, stack->stamps[item]) + 1;
    g_free(stack->live);
    g_free(stack->word_sums);
    stack->words = LEAST_WORDS + 3 * (stack->item_capacity / WORD_BITS);
    stack->live = g_new0(uint64_t, stack->words);
    stack->word_sums = g_new0(uint32_t, stack->words);
    stack->now = 1;
    for (uint32_t stamp = 1; stamp <= stack->count; stamp++)
        set_stamp(stack, stamp);
}

static void make_room(ReuseStack *stack, uint32_t item)
{
    uint32_t old = stack->item_capacity;
    stack->item_capacity = item + item / 4 + WORD_BITS;
    stack->stamps = g_renew(uint32_t, stack->stamps, stack->item_capacity);
    memset(stack->stamps + old, 0, (stack->item_capacity - old) * sizeof(uint32_t));
}

static inline void drop_stamp(ReuseStack *stack, uint32_t stamp)
{
    stack->live[stamp / WORD_BITS] &= ~(UINT64_C(1) << stamp % WORD_BITS);
    stack->count--;
    if (stamp / WORD_BITS != stack->now / WORD_BITS)
        add_to_word_sum(stack, stamp / WORD_BITS, UINT32_MAX);
}

uint32_t reuse_stack_touch(ReuseStack *stack, uint32_t item)
{
    if (G_UNLIKELY(item >= stack->item_capacity))
        make_room(stack, item);
    if (G_UNLIKELY(stack->now == stack->words * WORD_BITS))
        renumber(stack);
    uint32_t stamp = stack->stamps[item], distance = REUSE_FIRST_TOUCH;
    if (stamp) {
        if (stamp + 1 == stack->now)
            return 0;
        drop_stamp(stack, stamp);
        distance = stamp / WORD_BITS == stack->now / WORD_BITS
                       ? count_bits(stack->live[stamp / WORD_BITS] >> stamp % WORD_BITS)
                       : stack->count - stamps_before(stack, stamp);
    }
    stack->stamps[item] = stack->now;
    set_stamp(stack, stack->now);
    stack->count++;
    stack->peak_count = MAX(stack->peak_count, stack->count);
    return distance;
}

void reuse_stack_forget(ReuseStack *stack, uint32_t item)
{
    if (item < stack->item_capacity && stack->stamps[item]) {
        drop_stamp(stack, stack->stamps[item]);
        stack->stamps[item] = 0;
    }
}

static inline uint32_t bucket_of(uint32_t distance)
{
    uint32_t shift = 31 - (uint32_t)__builtin_clz(distance | BUCKETS_PER_DOUBLING) - BUCKET_BITS;
    return shift * BUCKETS_PER_DOUBLING + (distance >> shift);
}

static uint64_t bucket_start(uint32_t bucket)
{
    uint32_t shift = MAX(bucket / BUCKETS_PER_DOUBLING, 1) - 1;
    return (uint64_t)(bucket - shift * BUCKETS_PER_DOUBLING) << shift;
}

void reuse_histogram_clear(ReuseHistogram *histogram)
{
    g_free(histogram->buckets);
}

static void widen(ReuseHistogram *histogram, uint32_t count)
{
    histogram->buckets = g_renew(uint64_t, histogram->buckets, count);
    while (histogram->bucket_count < count)
        histogram->buckets[histogram->bucket_count++] = 0;
}

void reuse_histogram_add(ReuseHistogram *histogram, uint32_t distance)
{
    if (distance == REUSE_FIRST_TOUCH) {
        histogram->first_touches++;
        return;
    }
    uint32_t bucket = bucket_of(distance);
    if (G_UNLIKELY(bucket >= histogram->bucket_count))
        widen(histogram, bucket + 1);
    histogram->buckets[bucket]++;
    histogram->reuses++;
}

void reuse_histogram_merge(ReuseHistogram *into, const ReuseHistogram *from)
{
    if (from->bucket_count > into->bucket_count)
        widen(into, from->bucket_count);
    for (uint32_t bucket = 0; bucket < from->bucket_count; bucket++)
        into->buckets[bucket] += from->buckets[bucket];
    into->first_touches += from->first_touches;
    into->reuses += from->reuses;
}

double reuse_histogram_misses(const ReuseHistogram *histogram, uint64_t capacity)
{
    double misses = (double)histogram->first_touches;
    for (uint32_t bucket = 0; bucket < histogram->bucket_count; bucket++) {
        uint64_t start = bucket_start(bucket), end = bucket_start(bucket + 1);
        if (end > capacity)
            misses += (double)histogram->buckets[bucket] * (double)(end - MAX(start, capacity)) /
                      (double)(end - start);
    }
    return misses;
}

uint64_t reuse_histogram_capacity_for(const ReuseHistogram *histogram, double share)
{
    uint32_t bucket = 0;
    for (uint64_t hits = 0;
         bucket < histogram->bucket_count && (double)hits < share * (double)histogram->reuses;)
        hits += histogram->buckets[bucket++];
    return bucket_start(bucket);
}

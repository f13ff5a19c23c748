/* Processors, VA blocks and sets of pages: the terms in which every other part speaks. */
#ifndef UMSIM_POLICY_PAGES_H
#define UMSIM_POLICY_PAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define UMSIM_BEGIN_DECLARATIONS                                                                   \
    _Pragma("GCC visibility push(default)") extern "C"                                             \
    {
#define UMSIM_END_DECLARATIONS                                                                     \
    }                                                                                              \
    _Pragma("GCC visibility pop")
#else
#define UMSIM_BEGIN_DECLARATIONS _Pragma("GCC visibility push(default)")
#define UMSIM_END_DECLARATIONS _Pragma("GCC visibility pop")
#endif

UMSIM_BEGIN_DECLARATIONS

/* A time, or a number, that never comes. */
#define UMSIM_NEVER UINT64_MAX

/* ---- Processors ---- */

typedef unsigned UmsimProcessor;
typedef uint64_t UmsimProcessors; /* a set */

#define UMSIM_CPU 0U
#define UMSIM_GPU(index) ((UmsimProcessor)(index) + 1U)
#define UMSIM_NOWHERE 63U
#define UMSIM_ONLY(processor) ((UmsimProcessors)1 << (processor))

#define UMSIM_FOR_EACH_PROCESSOR(processor, set)                                                   \
    for (UmsimProcessor processor = umsim_processors_next(set, 0); (processor) != UMSIM_NOWHERE;   \
         (processor) = umsim_processors_next(set, (processor) + 1))

static inline UmsimProcessor umsim_processors_next(UmsimProcessors set, UmsimProcessor from)
{
    return from + (UmsimProcessor)__builtin_ctzll((set | UMSIM_ONLY(UMSIM_NOWHERE)) >> from);
}

/* ---- Blocks and their pages ---- */

/* Memory is managed in VA blocks: aligned 2 MiB of virtual addresses, as in NVIDIA's driver. Their
 * host pages are numbered from the block's start. A block lives as long as the replay. */
typedef struct UmsimBlock UmsimBlock;

#define UMSIM_BLOCK_BYTES ((uint64_t)2 << 20)
#define UMSIM_MOST_PAGES 512U
#define UMSIM_PAGE_WORDS (UMSIM_MOST_PAGES / 64)

typedef struct {
    uint64_t words[UMSIM_PAGE_WORDS];
} UmsimPages;

/* NOLINTBEGIN(bugprone-macro-parentheses): `page` is being declared. */
#define UMSIM_FOR_EACH_PAGE(page, pages)                                                           \
    for (unsigned page = umsim_pages_next(pages, 0); (page) < UMSIM_MOST_PAGES;                    \
         (page) = umsim_pages_next(pages, (page) + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

/* The first page at or after `from`, or UMSIM_MOST_PAGES. */
static inline unsigned umsim_pages_next(const UmsimPages *pages, unsigned from)
{
    for (; from < UMSIM_MOST_PAGES; from = (from | 63) + 1)
        if (pages->words[from / 64] >> from % 64)
            return from + (unsigned)__builtin_ctzll(pages->words[from / 64] >> from % 64);
    return UMSIM_MOST_PAGES;
}

static inline bool umsim_pages_has(const UmsimPages *pages, unsigned page)
{
    return pages->words[page / 64] >> page % 64 & 1;
}

static inline void umsim_pages_add(UmsimPages *pages, unsigned page)
{
    pages->words[page / 64] |= (uint64_t)1 << page % 64;
}

static inline void umsim_pages_remove(UmsimPages *pages, unsigned page)
{
    pages->words[page / 64] &= ~((uint64_t)1 << page % 64);
}

/* Pages from `first` up to, not including, `end`; cut off at UMSIM_MOST_PAGES. */
static inline UmsimPages umsim_pages_range(unsigned first, unsigned end)
{
    UmsimPages pages = {{0}};
    for (; first < end && first < UMSIM_MOST_PAGES; first = (first | 63) + 1)
        pages.words[first / 64] =
            (end - first < 64 ? ((uint64_t)1 << (end - first)) - 1 : UINT64_MAX) << first % 64;
    return pages;
}

static inline UmsimPages umsim_pages_or(UmsimPages a, UmsimPages b)
{
    for (unsigned i = 0; i < UMSIM_PAGE_WORDS; i++)
        a.words[i] |= b.words[i];
    return a;
}

static inline UmsimPages umsim_pages_and(UmsimPages a, UmsimPages b)
{
    for (unsigned i = 0; i < UMSIM_PAGE_WORDS; i++)
        a.words[i] &= b.words[i];
    return a;
}

static inline UmsimPages umsim_pages_without(UmsimPages a, UmsimPages b)
{
    for (unsigned i = 0; i < UMSIM_PAGE_WORDS; i++)
        a.words[i] &= ~b.words[i];
    return a;
}

static inline bool umsim_pages_any(UmsimPages pages)
{
    uint64_t any = 0;
    for (unsigned i = 0; i < UMSIM_PAGE_WORDS; i++)
        any |= pages.words[i];
    return any != 0;
}

/* The compiler's own is a call into its library, unless the target is known to count bits. */
static inline unsigned umsim_count_bits(uint64_t bits)
{
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    bits = (bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    return (unsigned)(bits * UINT64_C(0x0101010101010101) >> 56);
}

static inline unsigned umsim_pages_count(UmsimPages pages)
{
    unsigned count = 0;
    for (unsigned i = 0; i < UMSIM_PAGE_WORDS; i++)
        if (pages.words[i])
            count += pages.words[i] == UINT64_MAX ? 64 : umsim_count_bits(pages.words[i]);
    return count;
}

/* Widens the set to whole aligned groups of pages. */
static inline UmsimPages umsim_pages_round_out(UmsimPages pages, unsigned group)
{
    for (unsigned page = 0; group > 1 && (page = umsim_pages_next(&pages, page)) < UMSIM_MOST_PAGES;
         page += group) {
        page -= page % group;
        pages = umsim_pages_or(pages, umsim_pages_range(page, page + group));
    }
    return pages;
}

UMSIM_END_DECLARATIONS

#endif

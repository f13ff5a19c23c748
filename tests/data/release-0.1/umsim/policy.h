/* The policy interface of umsim. The built-in policies use nothing else, and neither need yours.
 *
 * A policy is a constant UmsimPolicy: a name, parameters, and the hooks that it wants. Policies
 * decide; the core moves pages, keeps time and counts. A decision hook receives an event whose
 * first fields describe the situation and whose last fields it may change.
 *
 * A policy built against this header keeps working in later releases: structs and enums only grow
 * at their ends, and those passed by value or in arrays (UmsimPages, UmsimParameter, UmsimRange,
 * UmsimLineBytes) never change. So never make an event yourself; pass on the one that you were
 * given. Expect enum values that are not here yet. Times are picoseconds and sizes are bytes. */
#ifndef UMSIM_POLICY_H
#define UMSIM_POLICY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define UMSIM_POLICY_INTERFACE 1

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

/* Memory is managed in aligned blocks of 2 MiB, as sets of host pages numbered from the block's
 * start. A block lives as long as the replay. */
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

static inline unsigned umsim_pages_count(UmsimPages pages)
{
    unsigned count = 0;
    for (unsigned i = 0; i < UMSIM_PAGE_WORDS; i++)
        if (pages.words[i])
            count += (unsigned)__builtin_popcountll(pages.words[i]);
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

/* ---- What the program declared ---- */

typedef enum {
    UMSIM_MEMORY_MANAGED, /* paged on demand */
    UMSIM_MEMORY_PINNED,  /* fixed in host memory, mapped by all in advance */
    UMSIM_MEMORY_SYSTEM, /* paged, and mapped by all wherever it is: malloc on a coherent machine */
    UMSIM_MEMORY_DEVICE, /* fixed on one GPU, mapped by all GPUs in advance */
    UMSIM_MEMORY_EVERYWHERE, /* local to all and taking no room: a bound, not a design */
} UmsimMemoryKind;

typedef struct {
    uint64_t index; /* in program order */
    uint64_t address;
    uint64_t bytes; /* 0 for the stand-in that owns whatever no allocation does */
    const char *name;
    /* Decided by `allocate`. */
    UmsimMemoryKind kind;
    UmsimProcessor device; /* the home of device memory */
} UmsimAllocation;

typedef struct {
    UmsimMemoryKind kind;
    UmsimProcessor preferred; /* or UMSIM_NOWHERE */
    UmsimProcessors accessed_by;
    bool read_mostly;
} UmsimAdvice;

typedef struct {
    uint64_t index; /* of the launch, in program order */
    const char *name;
    uint32_t grid[3];
    uint32_t block[3];
    uint64_t ctas;
    UmsimProcessors gpus; /* where it may run */
    uint64_t ctas_per_sm; /* that fit at once */
} UmsimKernel;

/* ---- Events ---- */

typedef enum {
    UMSIM_CAUSE_FAULT,
    UMSIM_CAUSE_ACCESS_COUNTER,
    UMSIM_CAUSE_PREFETCHER,
    UMSIM_CAUSE_EXPLICIT, /* the program's own prefetch or advice */
    UMSIM_CAUSE_EVICTION,
    UMSIM_CAUSE_POLICY, /* one of the actions below */
} UmsimCause;

/* One processor wants pages of one block, all under the same advice. The event passes through
 * `throttle`, `migrate`, `place`, `replicate` and `prefetch` in that order. An explicit prefetch
 * passes through `replicate` only. */
typedef struct {
    UmsimBlock *block;
    uint64_t block_address;
    const UmsimAllocation *allocation; /* that of the first page wanted */
    const UmsimAdvice *advice;
    UmsimProcessor requester;
    UmsimCause cause;
    unsigned first_page, end_page; /* the part of the block that is allocated under this advice */
    UmsimPages pages;
    UmsimPages writes;   /* atomics included */
    UmsimPages atomics;  /* system-wide ones */
    UmsimPages unplaced; /* no GPU has been given these since the CPU or an eviction took them */

    /* Decided by `throttle`. Throttled pages leave `pages`, and fault again. */
    UmsimPages throttled;
    uint64_t retry_ps;       /* when a throttled CPU thread tries again */
    UmsimPages pinned;       /* their `destination` is to be respected */
    UmsimProcessors sharers; /* also given mappings to pinned pages */
    UmsimPages contended;    /* anywhere in the block; not to be prefetched */
    /* Decided by `migrate` and `place`; at first the requester. Any other means a remote mapping,
     * so the requester must be able to reach it. */
    uint8_t destination[UMSIM_MOST_PAGES];
    /* Decided by `replicate`: pages, prefetched ones too, that get a read-only copy instead of
     * moving. A write always collapses the copies. */
    UmsimPages duplicate;
    /* Decided by `prefetch`, which is asked only if all pages have this one destination. */
    UmsimProcessor common_destination;
    UmsimPages prefetch;

    /* Decided by `place`: other unplaced pages of the block, which go to their `destination` now.
     */
    UmsimPages along;
    /* Decided by `migrate` or `place`: of the pages that move to a GPU, those whose lines are dealt
     * over all GPUs in turn, though they take only that one's room. */
    UmsimPages striped;
    /* Decided by `replicate`, for a GPU: pages that get a copy which, like the other GPUs' copies,
     * stays writable. The policy must keep them alike: see umsim_forward_store. */
    UmsimPages mirror;
} UmsimFault;

/* A frame is the unit of GPU capacity and eviction. A GPU numbers its frames densely from 0. */
typedef uint32_t UmsimFrame;
#define UMSIM_NO_FRAME UINT32_MAX

typedef enum {
    UMSIM_FRAME_FILLED,  /* it holds pages now, and did not */
    UMSIM_FRAME_RENEWED, /* it held pages, and the driver named it as a destination again */
    UMSIM_FRAME_EMPTIED, /* its last page left; empty frames are reused before any is evicted */
} UmsimFrameChange;

typedef struct {
    UmsimProcessor gpu;
    UmsimFrame frame;
    UmsimFrameChange change;
    UmsimBlock *block;
    unsigned first_page;
} UmsimFrameEvent;

/* A GPU is full, and `block` needs a frame. It is null when the room is for umsim_make_room. */
typedef struct {
    UmsimProcessor gpu;
    UmsimBlock *block;
    /* Decided by `evict`. With no victim the page waits for one, or is mapped from host memory. */
    UmsimFrame victim;          /* must be evictable */
    UmsimPages also;            /* of the victim's block: their frames go too, where evictable */
    UmsimProcessor destination; /* at first the CPU, which also takes what a peer has no room for */
} UmsimEviction;

/* An SM has room for a CTA, and its GPU has started all that it was given. */
typedef struct {
    const UmsimKernel *kernel;
    void *kernel_state; /* kernel_state_bytes, zeroed at launch */
    UmsimProcessor gpu;
    unsigned sm;
    /* Decided by `schedule`: consecutive CTAs for this GPU, the first for this SM; none by default.
     * Over a launch, every CTA must be handed out exactly once. */
    uint64_t first_cta;
    uint64_t cta_count;

    uint64_t turn;        /* how often this GPU has been given CTAs in this launch */
    unsigned rank, ranks; /* its place among the kernel's GPUs, and their number */
} UmsimSchedule;

/* Decides a common kind of schedule: the grid is cut into rounds of `round_ctas`, and each round
 * into one contiguous share per GPU, made of whole units of `unit_ctas`. */
static inline void umsim_deal_ctas(UmsimSchedule *schedule, uint64_t round_ctas, uint64_t unit_ctas)
{
    uint64_t ctas = schedule->kernel->ctas, units = (round_ctas + unit_ctas - 1) / unit_ctas;
    uint64_t share = units / schedule->ranks, extra = units % schedule->ranks,
             rank = schedule->rank;
    uint64_t first = (rank * share + (rank < extra ? rank : extra)) * unit_ctas;
    uint64_t end = first + (share + (rank < extra)) * unit_ctas;
    end = schedule->turn * round_ctas + (end < round_ctas ? end : round_ctas);
    end = end < ctas ? end : ctas;
    schedule->first_cta = schedule->turn * round_ctas + first;
    schedule->cta_count = end > schedule->first_cta ? end - schedule->first_cta : 0;
}

typedef struct {
    UmsimBlock *block;
    UmsimPages pages;
    UmsimProcessor from; /* UMSIM_NOWHERE on first touch */
    UmsimProcessor to;
    UmsimCause cause;
    bool duplicated;
} UmsimMove;

/* A processor keeps its mapping, but may no longer write, or no longer use atomics. */
typedef struct {
    UmsimBlock *block;
    UmsimPages pages;
    UmsimProcessor loser;
} UmsimRevocation;

typedef enum { UMSIM_LOAD, UMSIM_STORE, UMSIM_ATOMIC } UmsimRequestKind;

/* One page's part of a GPU access. */
typedef struct {
    UmsimBlock *block;
    uint64_t address;
    uint64_t bytes;
    unsigned page;
    UmsimProcessor requester;
    UmsimProcessor home;
    bool writes;
    unsigned count; /* of warps that make it together, over adjoining bytes; see run.bundle_warps */
    UmsimRequestKind kind;
} UmsimAccess;

typedef struct {
    const UmsimKernel *kernel;
    void *kernel_state;
    UmsimProcessor gpu; /* for a CTA's end */
    uint64_t cta;       /* likewise */
} UmsimKernelEvent;

/* The driver has fetched a batch of a GPU's faults, and is about to service it. */
typedef struct {
    UmsimProcessor gpu;
    unsigned faults; /* duplicates included */
    unsigned blocks;
} UmsimBatch;

/* ---- Events in hardware ---- */

#define UMSIM_LINE_BYTES 128U
#define UMSIM_WHOLE_LINE 15U /* a bit for each sector of 32 bytes */

typedef struct UmsimCache UmsimCache;

/* A GPU wants a line of another's memory, and L1 does not have it. The event passes through `cache`
 * and then, unless a cache serves it, through `send`. */
typedef struct {
    UmsimBlock *block;
    uint64_t address; /* of the line */
    unsigned page;
    unsigned offset, bytes; /* that the access covers; whole sectors in a captured trace */
    UmsimRequestKind kind;
    UmsimProcessor requester, home;
    uint64_t ready_ps; /* either hook may make it later */

    /* Decided by `cache`. */
    unsigned sectors;      /* a load may ask for more */
    UmsimCache *cache;     /* to look in, and to fill on a miss; at first null */
    UmsimProcessor source; /* of a load that misses; at first the home */
    bool skips_l1, skips_home_l2;
    /* Decided by `send`, for a store: the policy will deliver it, at the next fence or sooner. */
    bool absorbed;
} UmsimRequest;

/* The bytes of one line that stores have written. */
typedef struct {
    uint64_t halves[2];
} UmsimLineBytes;

static inline void umsim_line_bytes_add(UmsimLineBytes *line, unsigned offset, unsigned bytes)
{
    UmsimPages range = umsim_pages_range(offset, offset + bytes);
    line->halves[0] |= range.words[0];
    line->halves[1] |= range.words[1];
}

static inline unsigned umsim_line_bytes_count(UmsimLineBytes line)
{
    return (unsigned)(__builtin_popcountll(line.halves[0]) + __builtin_popcountll(line.halves[1]));
}

/* A kernel is about to end, or to pass a grid barrier, so this GPU's stores must get home. It waits
 * for all that policies have sent from it. */
typedef struct {
    UmsimProcessor gpu;
    uint64_t delay_ps; /* a hook may add to it */
} UmsimFence;

typedef enum {
    UMSIM_MISSED_FIRST_TLB,
    UMSIM_MISSED_LAST_TLB, /* a walk is next, on the GPU or at the host */
    UMSIM_WILL_FAULT,      /* the page is not mapped, and a walk will find that out */
    UMSIM_HOST_WALK,       /* the request has reached the host, whose TLB lacks it */
} UmsimTranslationStage;

typedef struct {
    UmsimTranslationStage stage;
    UmsimProcessor gpu;
    unsigned sm;
    uint64_t address;
    uint64_t entry;     /* names the translation in a TLB of this stage */
    uint64_t displaced; /* from the last TLB, by this miss; or 0 */
    uint64_t ready_ps;
    uint64_t queue_ps;  /* the wait for the L2 TLB, after the first; or for a walker at the host */
    bool walks_at_host; /* for mapped pages too: tlb.host_walks=all */

    /* Decided by `translate`. The earlier of this answer and the usual one counts. */
    uint64_t answered_ps; /* at first UMSIM_NEVER */
    bool is_final;        /* the usual way is not tried at all */
    bool skips_host_tlb;  /* the walk's result is not kept there */
} UmsimTranslation;

/* The driver tells a GPU that pages' mappings are void. TLBs are always shot down at once. */
typedef struct {
    UmsimBlock *block;
    UmsimProcessor gpu;
    UmsimPages pages;
    bool is_mapped; /* false in a broadcast to a GPU that maps none of them */
    /* Decided by `invalidate`. */
    uint64_t walks;   /* of the GPU's page table */
    uint64_t wait_ps; /* for the GPU's answer */
    bool awaits_walks;
} UmsimInvalidation;

/* ---- The descriptor ---- */

/* One policy within one replay. Every hook receives it, and every service below takes it. */
typedef struct UmsimContext UmsimContext;

typedef enum {
    UMSIM_COUNT,
    UMSIM_BYTES,
    UMSIM_TIME,      /* picoseconds */
    UMSIM_BANDWIDTH, /* bytes per second */
    UMSIM_RATIO,     /* millionths */
    UMSIM_SWITCH,    /* 0 or 1 */
    UMSIM_TEXT,      /* see umsim_parameter_text */
} UmsimUnit;

/* Becomes the configuration key POLICY.NAME. */
typedef struct {
    const char *name;
    UmsimUnit unit;
    const char *default_value; /* as a user would type it: "64KiB", "500us", "51%", "on" */
    uint64_t least, most;
    const char *description;
} UmsimParameter;

/* What a design assumes beyond today's driver, so that users compare like with like. */
enum {
    UMSIM_NEEDS_HARDWARE = 1, /* that GPUs do not have */
    UMSIM_NEEDS_COMPILER = 2, /* to say what kernels touch: umsim_kernel_touches and its like */
    UMSIM_NEEDS_FUTURE = 4,   /* those, and umsim_next_use; the replay is rehearsed first */
    UMSIM_IS_BOUND = 8,       /* it shows what is left to win, and cannot be built */
};

typedef struct {
    unsigned interface_version;
    size_t descriptor_bytes;

    const char *name;
    const char *summary;
    const char *paper;
    const UmsimParameter *parameters; /* ended by one with no name */
    const char *const *counters;      /* null-terminated; they appear in results */

    /* Private state, zeroed at first. */
    size_t state_bytes;
    size_t allocation_state_bytes;
    size_t block_state_bytes;
    size_t page_state_bytes;
    size_t frame_state_bytes;
    size_t kernel_state_bytes;

    void (*start)(UmsimContext *context);
    void (*finish)(UmsimContext *context);

    /* Decisions. Each is asked of the policy that the configuration names for its role. */
    void (*allocate)(UmsimContext *context, UmsimAllocation *allocation); /* policy.placement */
    void (*place)(UmsimContext *context, UmsimFault *fault);              /* policy.placement */
    void (*schedule)(UmsimContext *context, UmsimSchedule *schedule);     /* policy.scheduler */
    void (*throttle)(UmsimContext *context, UmsimFault *fault);           /* policy.thrashing */
    void (*migrate)(UmsimContext *context, UmsimFault *fault);            /* policy.migration */
    void (*replicate)(UmsimContext *context, UmsimFault *fault);          /* policy.replication */
    void (*prefetch)(UmsimContext *context, UmsimFault *fault);           /* policy.prefetch */
    void (*evict)(UmsimContext *context, UmsimEviction *eviction);        /* policy.eviction */

    /* News, sent to every policy in use. */
    void (*on_frame)(UmsimContext *context, const UmsimFrameEvent *event);
    void (*on_move)(UmsimContext *context, const UmsimMove *move);
    void (*on_revocation)(UmsimContext *context, const UmsimRevocation *revocation);
    void (*on_free)(UmsimContext *context, const UmsimAllocation *allocation);
    void (*on_launch)(UmsimContext *context, const UmsimKernelEvent *event);
    void (*on_cta_end)(UmsimContext *context, const UmsimKernelEvent *event);
    void (*on_kernel_end)(UmsimContext *context, const UmsimKernelEvent *event);
    void (*on_timer)(UmsimContext *context, uint64_t tag);
    /* A driver sees faults, not hits. Having this hook declares hardware that reports every access,
     * and only then does the replay pay for it. */
    void (*on_access)(UmsimContext *context, const UmsimAccess *access);

    uint64_t needs; /* UMSIM_NEEDS_... and UMSIM_IS_BOUND */

    void (*on_batch)(UmsimContext *context, const UmsimBatch *batch);

    /* Decisions in hardware. Like `on_access`, they declare it, and cost time only where used. */
    void (*cache)(UmsimContext *context, UmsimRequest *request); /* policy.remote_cache */
    void (*send)(UmsimContext *context, UmsimRequest *request);  /* policy.link */
    void (*translate)(UmsimContext *context,
                      UmsimTranslation *translation); /* policy.translation */
    void (*invalidate)(UmsimContext *context, UmsimInvalidation *invalidation); /* likewise */
    void (*on_fence)(UmsimContext *context, UmsimFence *fence);
} UmsimPolicy;

/* Every descriptor begins with this. */
#define UMSIM_POLICY_HEADER                                                                        \
    .interface_version = UMSIM_POLICY_INTERFACE, .descriptor_bytes = sizeof(UmsimPolicy)

/* A plug-in ends with this line, naming the address of each of its descriptors. */
#define UMSIM_PLUGIN(...) const UmsimPolicy *const umsim_plugin[] = {__VA_ARGS__, NULL}
extern const UmsimPolicy *const umsim_plugin[];

/* ---- Services: the policy's own things ---- */

/* By position in the descriptor's lists. */
uint64_t umsim_parameter(const UmsimContext *context, unsigned index);
const char *umsim_parameter_text(const UmsimContext *context, unsigned index);
void umsim_count(UmsimContext *context, unsigned index, uint64_t amount);

void *umsim_state(UmsimContext *context);
void *umsim_allocation_state(UmsimContext *context, const UmsimAllocation *allocation);
void *umsim_block_state(UmsimContext *context, UmsimBlock *block);
void *umsim_page_state(UmsimContext *context, UmsimBlock *block, unsigned page);
void *umsim_frame_state(UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame);

/* Zeroed memory that is freed when the replay ends. */
void *umsim_allocate(UmsimContext *context, size_t bytes);

/* Seeded by run.seed. */
uint64_t umsim_random(UmsimContext *context);

uint64_t umsim_now_ps(const UmsimContext *context);
void umsim_set_timer(UmsimContext *context, uint64_t delay_ps, uint64_t tag);

/* Adds to the time that the driver spends on the decision being made. */
void umsim_charge_time(UmsimContext *context, uint64_t time_ps);

/* Ends the replay with a message. The hook should then return. From `start`, this refuses the
 * configuration as bad input, before anything is simulated: say what to change. */
void umsim_fail(UmsimContext *context, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* From `start` only: brings in another policy, which gets the news like any other. Ask it with,
 * say, umsim_policy_of(other)->prefetch(other, fault). An unknown name fails the replay, and
 * gives null. */
UmsimContext *umsim_delegate(UmsimContext *context, const char *name);
/* Likewise, but the policy must fill the role, such as "eviction". */
UmsimContext *umsim_delegate_role(UmsimContext *context, const char *role, const char *name);
const UmsimPolicy *umsim_policy_of(const UmsimContext *context);

/* From `start` only: the text of any key, such as "policy.scheduler". An unknown key fails the
 * replay, and gives "". */
const char *umsim_setting(UmsimContext *context, const char *key);

/* ---- Services: the machine ---- */

typedef struct {
    unsigned gpu_count;
    unsigned sms_per_gpu;
    UmsimProcessors gpus;
    uint64_t page_bytes;
    unsigned pages_per_block;
    unsigned pages_per_frame;
    unsigned pages_per_gpu_page; /* that a fault brings at least: driver.migration_size */
    bool has_access_counters;
} UmsimMachine;

const UmsimMachine *umsim_machine(const UmsimContext *context);

/* Who can map the memory of `home`; and who does so over a fast link with native atomics. */
UmsimProcessors umsim_can_reach(const UmsimContext *context, UmsimProcessor home);
UmsimProcessors umsim_fast_to(const UmsimContext *context, UmsimProcessor home);

/* Of the narrowest link on the way, or of the memory itself if the two are the same. */
uint64_t umsim_bandwidth(const UmsimContext *context, UmsimProcessor from, UmsimProcessor home);

/* ---- Services: memory ---- */

UmsimBlock *umsim_block_at(UmsimContext *context, uint64_t address);
uint64_t umsim_block_address(const UmsimBlock *block);

/* Every block that has been touched or asked for, in address order; good until the next call. */
UmsimBlock *const *umsim_blocks(UmsimContext *context, size_t *count);

/* The block's pages that overlap the bytes. */
UmsimPages umsim_pages_within(const UmsimContext *context, const UmsimBlock *block,
                              uint64_t address, uint64_t bytes);

/* Never null: see UmsimAllocation.bytes. */
const UmsimAllocation *umsim_allocation_at(UmsimContext *context, uint64_t address);

/* The lowest allocation that ends after the address, or null. */
const UmsimAllocation *umsim_allocation_from(UmsimContext *context, uint64_t address);

/* Pages that are allocated, and of a kind that can move. */
UmsimPages umsim_paged(const UmsimBlock *block);

UmsimPages umsim_resident(const UmsimBlock *block, UmsimProcessor processor);
UmsimPages umsim_mapped(const UmsimBlock *block, UmsimProcessor processor);

/* Pages with a copy anywhere. */
UmsimPages umsim_populated(const UmsimBlock *block);

/* The nearest copy by the driver's order, reachable or not; or UMSIM_NOWHERE. */
UmsimProcessor umsim_closest_copy(const UmsimContext *context, const UmsimBlock *block,
                                  unsigned page, UmsimProcessor from);

uint64_t umsim_frame_capacity(const UmsimContext *context, UmsimProcessor gpu);
uint64_t umsim_frames_free(const UmsimContext *context, UmsimProcessor gpu);

/* UMSIM_NO_FRAME unless the page's frame holds something. */
UmsimFrame umsim_frame_of(const UmsimContext *context, const UmsimBlock *block, UmsimProcessor gpu,
                          unsigned page);

/* Null for a frame that holds nothing. */
UmsimBlock *umsim_frame_block(const UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame,
                              unsigned *first_page);

/* It holds pages, and no access is waiting for them. */
bool umsim_frame_is_evictable(const UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame);

/* The pages that a tree of aligned spans selects, as in Ganguly et al., ISCA 2019. Each leaf with
 * one of `seeds` is selected; then, upwards, so is each span above it in which over half of
 * `within` is selected or `present`. The sizes are powers of two, and a span ends at the block. */
UmsimPages umsim_pages_grow_tree(const UmsimContext *context, UmsimPages seeds, UmsimPages present,
                                 UmsimPages within, uint64_t leaf_bytes, uint64_t root_bytes);

/* ---- Services: keeping frames in order ---- */

/* Each policy has priority queues of its own for each GPU, numbered from 0; most need only that
 * one. A frame is in at most one of them, and leaves it when emptied. Raising a rank takes constant
 * time, and the rest logarithmic. UMSIM_NO_FRAME is passed over. */
void umsim_rank_frame(UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame, uint32_t queue,
                      uint64_t rank);

/* The evictable frame of lowest rank, or UMSIM_NO_FRAME. Of equals, it is the one that joined the
 * queue first. `rank` may be null. */
UmsimFrame umsim_lowest_frame(UmsimContext *context, UmsimProcessor gpu, uint32_t queue,
                              uint64_t *rank);

/* ---- Services: what kernels touch (UMSIM_NEEDS_COMPILER) ---- */

/* Consecutive 4 KiB pages that are used about alike, from the first byte touched to the last. */
typedef struct {
    uint64_t address, bytes;
    uint64_t read_bytes, written_bytes; /* summed over accesses; atomics are writes */
} UmsimRange;

/* What some CTAs do to one allocation. A list of these is in address order, the stand-in last. */
typedef struct UmsimTouch UmsimTouch;
struct UmsimTouch {
    const UmsimTouch *next;
    const UmsimAllocation *allocation; /* as declared; compare indices, not pointers */
    const UmsimRange *ranges;          /* ascending; at least one */
    size_t range_count;
    uint64_t page_bytes; /* of the distinct 4 KiB pages touched */
    uint64_t read_bytes, written_bytes;
    uint64_t accesses;  /* warp instructions */
    uint64_t atomics;   /* of those */
    uint64_t scattered; /* of those: their lanes follow no stride, as with an index from memory */
    uint64_t lines;     /* of 128 bytes, summed over accesses */
};

/* Any launch of the program, by UmsimKernel.index; null past the last. */
const UmsimKernel *umsim_kernel(UmsimContext *context, uint64_t launch);

/* Each reads that part of the trace when asked, and gives null if nothing is touched. The first
 * answer lasts as long as the replay, and the second until the policy asks again. */
const UmsimTouch *umsim_kernel_touches(UmsimContext *context, uint64_t launch);
const UmsimTouch *umsim_cta_touches(UmsimContext *context, uint64_t launch, uint64_t first_cta,
                                    uint64_t cta_count);

/* The blocks that the ranges lie in: the first after `previous`, which may be null; or null. */
UmsimBlock *umsim_touched_block(UmsimContext *context, const UmsimTouch *touch,
                                const UmsimBlock *previous);
UmsimPages umsim_touched_pages(const UmsimContext *context, const UmsimTouch *touch,
                               const UmsimBlock *block, bool only_written);

/* ---- Services: the future (UMSIM_NEEDS_FUTURE) ---- */

/* A burst of accesses to one page by one processor. Uses are numbered from 0 in the order in which
 * they begin when memory is ideal. None is known yet in `start`. */
typedef struct {
    UmsimBlock *block;
    unsigned page;
    UmsimProcessor processor;
    bool is_over;
} UmsimUse;

#define UMSIM_NEVER UINT64_MAX

/* The number of the page's first use that is not over, or UMSIM_NEVER. */
uint64_t umsim_next_use(UmsimContext *context, const UmsimBlock *block, unsigned page);

/* Null past the last; good until the next call. */
const UmsimUse *umsim_use(UmsimContext *context, uint64_t number);

/* ---- Services: actions ---- */

typedef enum {
    UMSIM_MOVE,         /* to the processor, and map them there */
    UMSIM_DUPLICATE,    /* likewise, as a read-only copy */
    UMSIM_MAP,          /* for the processor, wherever they are, if it can reach them */
    UMSIM_UNMAP_REMOTE, /* so that the processor faults on them again; accessed-by advice is kept */
    UMSIM_EVICT,        /* their frames from that GPU to the host, where evictable */
    UMSIM_REQUEST,      /* for the processor, through the policies, as its access counter would */
} UmsimAction;

/* Queues work for a background driver thread, which pays for it in time and traffic. Pages that
 * are unallocated or not paged are passed over. If the block's latest waiting action is the same,
 * the pages join that one. */
void umsim_act(UmsimContext *context, UmsimAction action, UmsimBlock *block, UmsimPages pages,
               UmsimProcessor processor);

/* Queues an action that asks the eviction policy for victims until this many frames are free. */
void umsim_make_room(UmsimContext *context, UmsimProcessor gpu, uint64_t frames);

/* All policies' actions that wait, or whose copies are under way. */
uint64_t umsim_pending_actions(const UmsimContext *context);

/* From `on_launch` only: the kernel starts when the actions queued so far are complete. */
void umsim_hold_launch(UmsimContext *context);

/* From a decision on a fault: likewise, the faulted accesses wait for the actions. */
void umsim_hold_fault(UmsimContext *context);

/* As memory compression would. It is never set below what is in use. */
void umsim_set_frame_capacity(UmsimContext *context, UmsimProcessor gpu, uint64_t frames);

/* Only the GPU's first `sms` SMs (one at least) start CTAs from now on, and each takes `spare_ctas`
 * more than fit. Running CTAs go on. */
void umsim_set_admission(UmsimContext *context, UmsimProcessor gpu, unsigned sms,
                         unsigned spare_ctas);

/* ---- Services: many GPUs ---- */

/* Who has a copy of the page. */
UmsimProcessors umsim_copies(const UmsimBlock *block, unsigned page);

/* A count for each processor, private to the policy and zero at first, for the GPU page (see
 * pages_per_gpu_page) that holds this one. */
uint32_t *umsim_page_counts(UmsimContext *context, UmsimBlock *block, unsigned page);

/* The GPU page that holds the page. */
UmsimPages umsim_gpu_page(const UmsimContext *context, unsigned page);

/* From `migrate`: those of the wanted pages that have a copy within the requester's reach are
 * mapped there. A CPU takes them all the same, and pins hold. */
void umsim_map_in_place(UmsimContext *context, UmsimFault *fault, UmsimPages pages);

/* From `place`: places the block's unplaced pages all at once, each GPU page where `home_of` says
 * (on the host if the requester cannot reach that), and maps them for all GPUs. UMSIM_STRIPED as a
 * home deals the page's lines over the GPUs. */
#define UMSIM_STRIPED 62U
typedef UmsimProcessor (*UmsimHomeOf)(UmsimContext *context, const UmsimAllocation *allocation,
                                      uint64_t address);
void umsim_place_block(UmsimContext *context, UmsimFault *fault, UmsimHomeOf home_of);

/* The counterpart of umsim_deal_ctas: the GPU whose share of its round holds the offset. */
UmsimProcessor umsim_deal_bytes(const UmsimContext *context, uint64_t offset, uint64_t round_bytes);

/* From `start`: refuses the configuration unless every GPU can map every other's memory. */
bool umsim_require_peers(UmsimContext *context);

/* ---- Services: caches of remote lines ---- */

typedef enum {
    UMSIM_IN_L2,     /* takes one to three quarters of each L2 */
    UMSIM_IN_MEMORY, /* takes frames of each GPU, and is looked up at the cost of a memory read */
    UMSIM_IN_FLIGHT, /* holds nothing, but joins loads of a line that is on its way */
} UmsimStorage;

typedef enum {
    UMSIM_FLUSH,      /* emptied at each launch and grid barrier; stores write through */
    UMSIM_BROADCAST,  /* a write to a line that others cache is announced to all GPUs */
    UMSIM_DIRECTORY,  /* or to those only */
    UMSIM_WRITE_BACK, /* likewise, and a line's only holder sends just its first store home */
} UmsimCoherence;

/* From `start` only: a four-way cache on every GPU, with `share` millionths of the storage. Null,
 * with the configuration refused, if that is not to be had. */
UmsimCache *umsim_cache_new(UmsimContext *context, UmsimStorage storage, UmsimCoherence coherence,
                            uint64_t share);

/* For a cache in L2. */
void umsim_cache_resize(UmsimCache *cache, UmsimProcessor gpu, uint64_t share);

bool umsim_cache_holds(const UmsimCache *cache, UmsimProcessor gpu, uint64_t address);

/* The GPUs that have fetched the line since it was last invalidated; none with UMSIM_FLUSH. */
UmsimProcessors umsim_cache_sharers(const UmsimCache *cache, uint64_t address);

/* ---- Services: links ---- */

/* One way, over the whole route. */
uint64_t umsim_latency_ps(const UmsimContext *context, UmsimProcessor from, UmsimProcessor to);

/* Each takes its time on the links from now, and returns when it has left the last of them. A
 * packet has the link's own header and `overhead_bytes` more. */
uint64_t umsim_send_packet(UmsimContext *context, UmsimProcessor from, UmsimProcessor to,
                           uint64_t payload_bytes, uint64_t overhead_bytes);
uint64_t umsim_send_copy(UmsimContext *context, UmsimProcessor from, UmsimProcessor to,
                         uint64_t bytes);

/* Sends `bytes` of one line to each GPU of `to` as a store, by way of the link policy. */
void umsim_forward_store(UmsimContext *context, UmsimProcessor from, UmsimProcessors to,
                         uint64_t address, unsigned bytes);

/* Links are numbered from 0, and each has directions 0 and 1. This is the time for which one has
 * carried something so far. It may fall when a warm-up ends. */
unsigned umsim_link_count(const UmsimContext *context);
uint64_t umsim_link_busy_ps(const UmsimContext *context, unsigned link, unsigned direction);
bool umsim_link_joins_peers(const UmsimContext *context, unsigned link);

/* The last link and direction by which the home's data reaches the GPU. */
unsigned umsim_inbound_link(const UmsimContext *context, UmsimProcessor gpu, UmsimProcessor home,
                            unsigned *direction);

/* Gives direction 0 this many millionths of both directions' bandwidth, from 1% to 99%. The link
 * stands still for `pause_ps`. */
void umsim_split_link(UmsimContext *context, unsigned link, uint64_t share, uint64_t pause_ps);

/* Likewise for a GPU's memory. */
uint64_t umsim_memory_busy_ps(const UmsimContext *context, UmsimProcessor gpu);

/* ---- Services: translation ---- */

typedef struct UmsimTlb UmsimTlb;

UmsimTlb *umsim_first_tlb(UmsimContext *context, UmsimProcessor gpu, unsigned sm);
UmsimTlb *umsim_last_tlb(UmsimContext *context, UmsimProcessor gpu, unsigned sm);
UmsimTlb *umsim_host_tlb(UmsimContext *context);

/* A fully associative TLB of the policy's own, which the GPU's shootdowns reach. */
UmsimTlb *umsim_tlb_new(UmsimContext *context, UmsimProcessor gpu, unsigned entries);

/* `add` returns the entry that made room, or 0; `take` removes the entry and says if it was there.
 */
bool umsim_tlb_holds(const UmsimTlb *tlb, uint64_t entry);
uint64_t umsim_tlb_add(UmsimTlb *tlb, uint64_t entry);
bool umsim_tlb_take(UmsimTlb *tlb, uint64_t entry);

/* The form in which one GPU's last TLB keeps an entry for another. That of a guest is itself. */
uint64_t umsim_guest_entry(uint64_t entry);

/* Takes one of the GPU's walkers, and returns when it is done. */
uint64_t umsim_walk(UmsimContext *context, UmsimProcessor gpu, uint64_t address, uint64_t ready_ps);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif

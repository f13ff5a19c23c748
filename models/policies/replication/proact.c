#include <umsim/policy.h>

enum { CHUNK, TRACKING };
enum { PUSHED_EARLY, PUSHED_AT_END };

typedef struct Chunk {
    struct Chunk *next_written;
    UmsimBlock *block;
    unsigned page;
    uint64_t launch; /* plus one */
    int64_t bytes_to_come;
    UmsimProcessors writers;
    bool is_listed;
} Chunk;

typedef struct {
    unsigned pages_per_chunk;
    Chunk *written;
    uint64_t launched_ps;
    UmsimProcessors tracking;
} State;

typedef struct {
    Chunk *chunks;
} Block;

static void start(UmsimContext *context)
{
    uint64_t pages = umsim_parameter(context, CHUNK) / umsim_machine(context)->page_bytes;
    ((State *)umsim_state(context))->pages_per_chunk = pages ? (unsigned)pages : 1;
    umsim_require_peers(context);
}

static void replicate(UmsimContext *context, UmsimFault *fault)
{
    (void)context;
    fault->mirror = umsim_pages_range(fault->first_page, fault->end_page);
}

static Chunk *chunk_at(UmsimContext *context, UmsimBlock *block, unsigned page)
{
    unsigned pages = ((const State *)umsim_state(context))->pages_per_chunk;
    Block *state = umsim_block_state(context, block);
    if (!state->chunks)
        state->chunks = umsim_allocate(context, (UMSIM_MOST_PAGES / pages + 1) * sizeof(Chunk));
    Chunk *chunk = &state->chunks[page / pages];
    chunk->block = block;
    chunk->page = page;
    return chunk;
}

/* The compiler's count of writer CTAs is stood in for by the bytes that the kernel will write. */
static void expect_range(UmsimContext *context, const UmsimRange *range, uint64_t launch)
{
    uint64_t page_bytes = umsim_machine(context)->page_bytes, end = range->address + range->bytes;
    for (uint64_t address = range->address, stop; address < end; address = stop) {
        stop = address / page_bytes * page_bytes + page_bytes;
        stop = stop < end ? stop : end;
        Chunk *chunk = chunk_at(context, umsim_block_at(context, address),
                                (unsigned)(address % UMSIM_BLOCK_BYTES / page_bytes));
        if (chunk->launch != launch + 1)
            chunk->bytes_to_come = 0;
        chunk->launch = launch + 1;
        chunk->bytes_to_come += (int64_t)((double)range->written_bytes * (double)(stop - address) /
                                          (double)range->bytes);
    }
}

static void on_launch(UmsimContext *context, const UmsimKernelEvent *event)
{
    ((State *)umsim_state(context))->launched_ps = umsim_now_ps(context);
    for (const UmsimTouch *touch = umsim_kernel_touches(context, event->kernel->index); touch;
         touch = touch->next)
        for (size_t i = 0; i < touch->range_count; i++)
            if (touch->ranges[i].written_bytes)
                expect_range(context, &touch->ranges[i], event->kernel->index);
}

/* Each writer sends its part of the chunk to every other holder. */
static void push(UmsimContext *context, Chunk *chunk, unsigned counter)
{
    const State *state = umsim_state(context);
    UmsimProcessors holders =
        umsim_copies(chunk->block, chunk->page) & umsim_machine(context)->gpus;
    UMSIM_FOR_EACH_PROCESSOR (writer, chunk->writers)
        UMSIM_FOR_EACH_PROCESSOR (holder, holders & ~UMSIM_ONLY(writer))
            umsim_send_copy(context, writer, holder,
                            state->pages_per_chunk * umsim_machine(context)->page_bytes /
                                (uint64_t)__builtin_popcountll(chunk->writers));
    umsim_count(context, counter, chunk->writers != 0);
    chunk->writers = 0;
}

static void on_access(UmsimContext *context, const UmsimAccess *access)
{
    if (!access->writes)
        return;
    State *state = umsim_state(context);
    Chunk *chunk = chunk_at(context, access->block, access->page);
    bool was_open = chunk->bytes_to_come > 0;
    chunk->bytes_to_come -= (int64_t)access->bytes;
    if (!(umsim_copies(access->block, access->page) & ~UMSIM_ONLY(access->home)))
        return;
    chunk->writers |= UMSIM_ONLY(access->requester);
    state->tracking |= UMSIM_ONLY(access->requester);
    if (!chunk->is_listed) {
        chunk->is_listed = true;
        chunk->next_written = state->written;
        state->written = chunk;
    }
    if (was_open && chunk->bytes_to_come <= 0)
        push(context, chunk, PUSHED_EARLY);
}

static void on_fence(UmsimContext *context, UmsimFence *fence)
{
    State *state = umsim_state(context);
    for (Chunk **link = &state->written, *chunk; (chunk = *link);) {
        if (chunk->writers & UMSIM_ONLY(fence->gpu))
            push(context, chunk, PUSHED_AT_END);
        chunk->is_listed = chunk->writers != 0;
        if (chunk->is_listed)
            link = &chunk->next_written;
        else
            *link = chunk->next_written;
    }
    if (state->tracking & UMSIM_ONLY(fence->gpu))
        fence->delay_ps += (umsim_now_ps(context) - state->launched_ps) / 1000 *
                           umsim_parameter(context, TRACKING) / 1000;
    state->tracking &= ~UMSIM_ONLY(fence->gpu);
    state->launched_ps = state->tracking ? state->launched_ps : umsim_now_ps(context);
}

const UmsimPolicy proact_policy = {
    UMSIM_POLICY_HEADER,
    .name = "proact",
    .summary =
        "Each GPU writes its own copy, and a chunk is sent to the others as soon as it is complete",
    .paper = "Muthukrishnan et al., ISCA 2021",
    .parameters =
        (const UmsimParameter[]){
            {"chunk", UMSIM_BYTES, "128KiB", 4096, UMSIM_BLOCK_BYTES,
             "What is tracked and sent as one"},
            {"tracking", UMSIM_RATIO, "12%", 0, 1000000,
             "Added to the time of a kernel that writes shared chunks"},
            {0},
        },
    .counters = (const char *const[]){"pushed_early", "pushed_at_end", NULL},
    .state_bytes = sizeof(State),
    .block_state_bytes = sizeof(Block),
    .start = start,
    .replicate = replicate,
    .on_launch = on_launch,
    .on_access = on_access,
    .needs = UMSIM_NEEDS_COMPILER,
    .on_fence = on_fence,
};

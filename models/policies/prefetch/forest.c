#include <umsim/policy.h>

enum { WINDOW, LINEARITY, COVERAGE, INTENSITY, ROUNDS };
typedef enum { NARROW, LINEAR, WIDE_INTENSE, WIDE_SPARSE } Pattern;
enum { KIB = 1024, MILLION = 1000000 };

static const struct {
    uint64_t leaf_bytes, root_bytes;
} trees[] = {
    [NARROW] = {64 * KIB, 2048 * KIB},
    [LINEAR] = {256 * KIB, 4096 * KIB},
    [WIDE_INTENSE] = {64 * KIB, 512 * KIB},
    [WIDE_SPARSE] = {16 * KIB, 512 * KIB},
};

/* Sums over the pages touched in a launch, of their offsets (x) and times of first touch (y). */
typedef struct {
    double pages, x, y, xx, xy, yy;
    double lowest, highest;
} Sample;

typedef struct Object {
    struct Object *older, *newer; /* while it has frames */
    uint64_t address, bytes;
    uint32_t queue;
    uint64_t frames;
    uint32_t window; /* names its sample */
    uint64_t launch, accesses, rounds;
    Sample sample;
    Pattern pattern;
} Object;

typedef struct {
    Object ends; /* `newer` is the least recently accessed */
    uint64_t time;
    uint64_t launches;
    uint32_t windows;
} State;

static void start(UmsimContext *context)
{
    Object *ends = &((State *)umsim_state(context))->ends;
    ends->older = ends->newer = ends;
}

static Object *object_of(UmsimContext *context, const UmsimAllocation *allocation)
{
    Object *object = umsim_allocation_state(context, allocation);
    if (!object->window)
        *object = (Object){.address = allocation->address,
                           .bytes = allocation->bytes,
                           .queue = (uint32_t)(allocation->index + 1),
                           .window = ++((State *)umsim_state(context))->windows};
    return object;
}

static Object *object_at(UmsimContext *context, UmsimBlock *block, uint64_t address)
{
    Object **latest = umsim_block_state(context, block);
    if (!*latest || address - (*latest)->address >= (*latest)->bytes)
        *latest = object_of(context, umsim_allocation_at(context, address));
    return *latest;
}

static void on_free(UmsimContext *context, const UmsimAllocation *allocation)
{
    object_of(context, allocation)->bytes = 0;
}

static void unlink_object(Object *object)
{
    object->older->newer = object->newer;
    object->newer->older = object->older;
    object->older = NULL;
}

static void use_frame(UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame)
{
    State *state = umsim_state(context);
    Object *object = *(Object **)umsim_frame_state(context, gpu, frame);
    umsim_rank_frame(context, gpu, frame, object->queue, ++state->time);
    if (object->older)
        unlink_object(object);
    object->older = state->ends.older;
    object->newer = &state->ends;
    object->older->newer = state->ends.older = object;
}

static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    Object **owner = umsim_frame_state(context, event->gpu, event->frame);
    if (event->change == UMSIM_FRAME_FILLED) {
        *owner = object_at(context, event->block,
                           umsim_block_address(event->block) +
                               event->first_page * umsim_machine(context)->page_bytes);
        (*owner)->frames++;
        use_frame(context, event->gpu, event->frame);
    } else if (event->change == UMSIM_FRAME_EMPTIED && !--(*owner)->frames) {
        unlink_object(*owner);
    }
}

static bool exceeds(UmsimContext *context, double part, double whole, unsigned parameter)
{
    return part * MILLION > whole * (double)umsim_parameter(context, parameter);
}

static Pattern classify(UmsimContext *context, const Object *object)
{
    const Sample *s = &object->sample;
    double covariance = s->pages * s->xy - s->x * s->y;
    double variances = (s->pages * s->xx - s->x * s->x) * (s->pages * s->yy - s->y * s->y);
    double object_pages = (double)object->bytes / (double)umsim_machine(context)->page_bytes;
    if (exceeds(context, covariance * covariance, variances, LINEARITY))
        return LINEAR;
    if (!exceeds(context, s->highest - s->lowest + 1, object_pages, COVERAGE))
        return NARROW;
    return exceeds(context, s->pages, object_pages, INTENSITY) ? WIDE_INTENSE : WIDE_SPARSE;
}

static void add_point(Sample *s, double x, double y)
{
    *s = (Sample){s->pages + 1,
                  s->x + x,
                  s->y + y,
                  s->xx + x * x,
                  s->xy + x * y,
                  s->yy + y * y,
                  s->pages > 0 && s->lowest < x ? s->lowest : x,
                  s->highest > x ? s->highest : x};
}

static void on_launch(UmsimContext *context, const UmsimKernelEvent *event)
{
    (void)event;
    ((State *)umsim_state(context))->launches++;
}

/* Each launch is profiled anew. The class stays until that has found one. */
static void follow_launch(UmsimContext *context, Object *object)
{
    State *state = umsim_state(context);
    if (object->launch == state->launches)
        return;
    object->launch = state->launches;
    object->window = ++state->windows;
    object->accesses = object->rounds = 0;
    object->sample = (Sample){0};
}

/* The sample grows from round to round, until it shows a pattern or the rounds are used up. */
static void end_round(UmsimContext *context, Object *object)
{
    uint64_t most_rounds = umsim_parameter(context, ROUNDS);
    Pattern pattern = classify(context, object);
    umsim_charge_steps(context, (uint64_t)object->sample.pages);
    if (++object->rounds < most_rounds && pattern == NARROW)
        return;
    object->rounds = most_rounds;
    object->pattern = pattern;
    umsim_count(context, pattern, 1);
}

static void on_access(UmsimContext *context, const UmsimAccess *access)
{
    UmsimFrame frame = umsim_frame_of(context, access->block, access->home, access->page);
    if (frame != UMSIM_NO_FRAME)
        use_frame(context, access->home, frame);
    Object *object = object_at(context, access->block, access->address);
    follow_launch(context, object);
    if (!object->bytes || object->rounds == umsim_parameter(context, ROUNDS))
        return;
    uint32_t *seen_in = umsim_page_state(context, access->block, access->page);
    if (*seen_in != object->window) {
        uint64_t page = (access->address - object->address) / umsim_machine(context)->page_bytes;
        add_point(&object->sample, (double)page, (double)object->accesses);
    }
    *seen_in = object->window;
    object->accesses += access->count;
    if (object->accesses >= (object->rounds + 1) * umsim_parameter(context, WINDOW))
        end_round(context, object);
}

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    if (fault->common_destination != fault->requester)
        return;
    const Object *object = object_of(context, fault->allocation);
    Pattern pattern = fault->requester == UMSIM_CPU ? NARROW : object->pattern;
    UmsimPages all = umsim_pages_range(fault->first_page, fault->end_page);
    fault->prefetch =
        umsim_pages_grow_tree(context, fault->pages, umsim_resident(fault->block, fault->requester),
                              all, trees[pattern].leaf_bytes, trees[pattern].root_bytes);
    uint64_t other_half = fault->block_address ^ UMSIM_BLOCK_BYTES;
    if (trees[pattern].root_bytes <= UMSIM_BLOCK_BYTES ||
        other_half - object->address >= object->bytes)
        return;
    UmsimBlock *sibling = umsim_block_at(context, other_half);
    UmsimPages present = umsim_resident(sibling, fault->requester);
    UmsimPages own =
        umsim_pages_or(fault->prefetch, umsim_resident(fault->block, fault->requester));
    if (umsim_pages_count(own) + umsim_pages_count(present) <=
        umsim_machine(context)->pages_per_block)
        return;
    fault->prefetch = all;
    umsim_act(context, UMSIM_MOVE, sibling, umsim_pages_without(umsim_paged(sibling), present),
              fault->requester);
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    const Object *ends = &((State *)umsim_state(context))->ends, *object = ends->newer;
    while (object != ends && (eviction->victim = umsim_lowest_frame(
                                  context, eviction->gpu, object->queue, NULL)) == UMSIM_NO_FRAME)
        object = object->newer;
    unsigned page = 0;
    if (umsim_frame_block(context, eviction->gpu, eviction->victim, &page))
        eviction->also = umsim_pages_round_out(
            umsim_pages_range(page, page + 1),
            (unsigned)(trees[object->pattern].leaf_bytes / umsim_machine(context)->page_bytes));
}

const UmsimPolicy forest_policy = {
    UMSIM_POLICY_HEADER,
    .name = "forest",
    .summary =
        "Shapes each allocation's prefetch tree to its access pattern; evicts from the least "
        "recently accessed one",
    .paper = "Lin et al., ISCA 2025",
    .parameters =
        (const UmsimParameter[]){
            {"window", UMSIM_COUNT, "10000", 2, 1 << 30,
             "Accesses to an allocation in a round of profiling"},
            {"linearity", UMSIM_RATIO, "80%", 0, MILLION,
             "R squared of page against time above which it is linear"},
            {"coverage", UMSIM_RATIO, "60%", 0, MILLION,
             "Share of it spanned above which it is wide"},
            {"intensity", UMSIM_RATIO, "40%", 0, MILLION,
             "Share of its pages touched above which it is intense"},
            {"rounds", UMSIM_COUNT, "10", 1, 1 << 20,
             "Most rounds for an allocation in one launch"},
            {0},
        },
    .counters = (const char *const[]){"narrow", "linear", "wide_intense", "wide_sparse", NULL},
    .state_bytes = sizeof(State),
    .allocation_state_bytes = sizeof(Object),
    .block_state_bytes = sizeof(Object *), /* the latest found there */
    .page_state_bytes = sizeof(uint32_t),  /* the latest window to touch it */
    .frame_state_bytes = sizeof(Object *),
    .start = start,
    .prefetch = prefetch,
    .evict = evict,
    .on_frame = on_frame,
    .on_free = on_free,
    .on_launch = on_launch,
    .on_access = on_access,
};

#include <umsim/policy.h>

/* A frame is one of the paper's page sets. */
enum { INTERVAL, SWITCH_AFTER, TLB_ENTRIES };
enum { MRU_VICTIMS, LRU_VICTIMS, SWITCHES };
enum { YOUNG, OLD };
enum { MOST_TOUCHES_PER_PAGE = 4, STAMP_BITS = 48 };

typedef struct {
    uint64_t walks, fills;
    uint64_t interval_starts[2]; /* in walks: of this interval, and of the last */
    uint64_t refaults;
    bool is_classified, uses_mru;
} Gpu;

typedef struct {
    UmsimContext *lru;
    Gpu gpus[UMSIM_NOWHERE];
} State;

typedef struct {
    uint64_t walk;            /* that last found it */
    uint64_t evicted_at_fill; /* for a set's first page */
} Page;

static Gpu *gpu_state(UmsimContext *context, UmsimProcessor gpu)
{
    return &((State *)umsim_state(context))->gpus[gpu];
}

static unsigned *touches_of(UmsimContext *context, UmsimProcessor gpu, UmsimFrame frame)
{
    return umsim_frame_state(context, gpu, frame);
}

static void start(UmsimContext *context)
{
    ((State *)umsim_state(context))->lru = umsim_delegate(context, "lru");
}

static void note_refault(UmsimContext *context, Gpu *gpu)
{
    if (++gpu->refaults < umsim_parameter(context, SWITCH_AFTER))
        return;
    gpu->refaults = 0;
    gpu->uses_mru = !gpu->uses_mru;
    umsim_count(context, SWITCHES, 1);
}

static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    if (event->change != UMSIM_FRAME_FILLED)
        return;
    Gpu *gpu = gpu_state(context, event->gpu);
    uint64_t interval = umsim_parameter(context, INTERVAL);
    Page *pages = umsim_page_state(context, event->block, event->first_page);
    if (pages->evicted_at_fill && gpu->fills - pages->evicted_at_fill < 2 * interval)
        note_refault(context, gpu);
    for (unsigned page = 0; page < umsim_machine(context)->pages_per_frame; page++)
        pages[page] = (Page){0};
    if (++gpu->fills % interval == 0) {
        gpu->interval_starts[1] = gpu->interval_starts[0];
        gpu->interval_starts[0] = gpu->walks + 1;
        gpu->refaults = 0;
    }
    *touches_of(context, event->gpu, event->frame) = 0;
    umsim_rank_frame(context, event->gpu, event->frame, YOUNG, gpu->walks);
}

/* Only page walks are seen, and a page that one of the latest walks found is still in the TLB. */
static void on_access(UmsimContext *context, const UmsimAccess *access)
{
    Gpu *gpu = gpu_state(context, access->home);
    Page *page = umsim_page_state(context, access->block, access->page);
    if (page->walk && gpu->walks - page->walk < umsim_parameter(context, TLB_ENTRIES))
        return;
    UmsimFrame frame = umsim_frame_of(context, access->block, access->home, access->page);
    if (frame == UMSIM_NO_FRAME)
        return;
    page->walk = ++gpu->walks;
    unsigned *touches = touches_of(context, access->home, frame);
    *touches += *touches < MOST_TOUCHES_PER_PAGE * umsim_machine(context)->pages_per_frame;
    umsim_rank_frame(context, access->home, frame, YOUNG, gpu->walks);
}

/* Most sets have had each page touched once or twice. */
static bool is_regular(UmsimContext *context, UmsimProcessor gpu)
{
    unsigned set_pages = umsim_machine(context)->pages_per_frame;
    umsim_charge_steps(context, umsim_frame_capacity(context, gpu));
    uint64_t regular = 0, touched = 0;
    for (UmsimFrame frame = 0; frame < umsim_frame_capacity(context, gpu); frame++) {
        unsigned touches =
            umsim_frame_block(context, gpu, frame, NULL) ? *touches_of(context, gpu, frame) : 0;
        touched += touches > 0;
        regular += touches == set_pages || touches == 2 * set_pages;
    }
    return 2 * regular > touched;
}

/* MRU-C: the newest old set whose pages were touched once each, or else the least touched. */
static UmsimFrame newest_old_set(UmsimContext *context, UmsimProcessor gpu)
{
    uint64_t walk = 0;
    for (UmsimFrame frame;
         (frame = umsim_lowest_frame(context, gpu, YOUNG, &walk)) != UMSIM_NO_FRAME &&
         walk < gpu_state(context, gpu)->interval_starts[1];) {
        umsim_charge_steps(context, 1);
        uint64_t touches = *touches_of(context, gpu, frame);
        uint64_t order = touches == umsim_machine(context)->pages_per_frame ? 0 : touches + 1;
        umsim_rank_frame(context, gpu, frame, OLD, ((order + 1) << STAMP_BITS) - 1 - walk);
    }
    return umsim_lowest_frame(context, gpu, OLD, NULL);
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    UmsimContext *lru = ((State *)umsim_state(context))->lru;
    Gpu *gpu = gpu_state(context, eviction->gpu);
    if (!gpu->is_classified)
        gpu->uses_mru = is_regular(context, eviction->gpu);
    gpu->is_classified = true;
    eviction->victim = gpu->uses_mru ? newest_old_set(context, eviction->gpu) : UMSIM_NO_FRAME;
    bool by_lru = eviction->victim == UMSIM_NO_FRAME;
    if (by_lru)
        umsim_policy_of(lru)->evict(lru, eviction);
    unsigned first = 0;
    UmsimBlock *block = umsim_frame_block(context, eviction->gpu, eviction->victim, &first);
    if (!block)
        return;
    ((Page *)umsim_page_state(context, block, first))->evicted_at_fill = gpu->fills;
    umsim_count(context, by_lru ? LRU_VICTIMS : MRU_VICTIMS, 1);
}

const UmsimPolicy hpe_policy = {
    UMSIM_POLICY_HEADER,
    .name = "hpe",
    .summary = "Evicts recent page sets if the program sweeps regularly, and otherwise as LRU does",
    .paper = "Yu et al., TCAD 2020",
    .parameters =
        (const UmsimParameter[]){
            {"interval", UMSIM_COUNT, "64", 1, 1 << 20,
             "Frames filled per interval; a set is old after a whole one without a touch"},
            {"switch_after", UMSIM_COUNT, "16", 1, 1 << 20,
             "Refaults on recent victims, within an interval, that change the strategy"},
            {"tlb_entries", UMSIM_COUNT, "512", 0, 1 << 20,
             "Walks after which another touch of a page is seen"},
            {0},
        },
    .counters = (const char *const[]){"mru_victims", "lru_victims", "switches", NULL},
    .state_bytes = sizeof(State),
    .page_state_bytes = sizeof(Page),
    .frame_state_bytes = sizeof(unsigned), /* touches */
    .start = start,
    .evict = evict,
    .on_frame = on_frame,
    .on_access = on_access,
};

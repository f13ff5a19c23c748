#include <umsim/policy.h>

enum { PERIOD, WEIGHT, DEDICATED, SHARED, STREAMING, INTERVAL };
enum { DELAYED, MOVED };
enum { ONE = 1000000, COUNT_UNIT = 1024, TRANSACTION_BYTES = 64 };

typedef struct {
    uint32_t period, owner_period; /* of the latest access, and the owner's */
    uint64_t free_to_move_ps;
    UmsimProcessors refused; /* these map it on the host for their first accesses only */
} Page;

static uint64_t frames_used(UmsimContext *context, UmsimProcessor gpu)
{
    return umsim_frame_capacity(context, gpu) - umsim_frames_free(context, gpu);
}

static Page *page_at(UmsimContext *context, UmsimBlock *block, unsigned page)
{
    return umsim_page_state(context, block,
                            page & ~(umsim_machine(context)->pages_per_gpu_page - 1));
}

/* The GPU that holds most leaves new pages on the host. Whoever faults on one next takes it. */
static void place(UmsimContext *context, UmsimFault *fault)
{
    UmsimProcessors others = umsim_machine(context)->gpus & ~UMSIM_ONLY(fault->requester);
    bool holds_most = others != 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, others)
        holds_most &= frames_used(context, gpu) < frames_used(context, fault->requester);
    UMSIM_FOR_EACH_PAGE (page, &fault->unplaced) {
        fault->destination[page] = (uint8_t)(holds_most ? UMSIM_CPU : fault->requester);
        if (holds_most)
            page_at(context, fault->block, page)->refused |= UMSIM_ONLY(fault->requester);
    }
    umsim_count(context, DELAYED, holds_most ? umsim_pages_count(fault->unplaced) : 0);
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    umsim_map_in_place(context, fault,
                       umsim_pages_without(fault->pages, umsim_resident(fault->block, UMSIM_CPU)));
}

/* The paper's five classes; returns where the page belongs. */
static UmsimProcessor classify(UmsimContext *context, const UmsimAccess *access,
                               const uint32_t *counts, bool owner_is_falling)
{
    UmsimProcessor top = access->requester, owner = access->home;
    uint64_t second = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus)
        top = counts[gpu] > counts[top] ? gpu : top;
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus & ~UMSIM_ONLY(top))
        second = counts[gpu] > second ? counts[gpu] : second;
    uint64_t most = counts[top];
    if (most * ONE < umsim_parameter(context, STREAMING) * COUNT_UNIT)
        return owner;
    if (most * ONE >= umsim_parameter(context, DEDICATED) * second)
        return top;
    if (most * ONE <= umsim_parameter(context, SHARED) * second)
        return counts[owner] * UINT64_C(10) < most ? top : owner;
    return owner_is_falling ? access->requester : owner;
}

/* Counts are filtered, and the page classified, when it is first used in a period. */
static void on_access(UmsimContext *context, const UmsimAccess *access)
{
    const UmsimMachine *machine = umsim_machine(context);
    Page *page = page_at(context, access->block, access->page);
    if (page->refused & UMSIM_ONLY(access->requester)) {
        page->refused &= ~UMSIM_ONLY(access->requester);
        umsim_act(context, UMSIM_UNMAP_REMOTE, access->block, umsim_gpu_page(context, access->page),
                  access->requester);
    }
    uint32_t *counts = umsim_page_counts(context, access->block, access->page);
    uint64_t now_ps = umsim_now_ps(context), weight = umsim_parameter(context, WEIGHT);
    uint32_t period = (uint32_t)(now_ps / umsim_parameter(context, PERIOD));
    if (period != page->period) {
        uint32_t elapsed = period - page->period;
        double kept = __builtin_powi(1 - (double)weight / ONE, elapsed < ONE ? (int)elapsed : ONE);
        UMSIM_FOR_EACH_PROCESSOR (gpu, machine->gpus)
            counts[gpu] = (uint32_t)(counts[gpu] * kept);
        UmsimProcessor home = classify(context, access, counts, page->owner_period != page->period);
        if (home != access->home && now_ps >= page->free_to_move_ps) {
            page->free_to_move_ps = now_ps + umsim_parameter(context, INTERVAL);
            umsim_act(context, UMSIM_MOVE, access->block, umsim_gpu_page(context, access->page),
                      home);
            umsim_count(context, MOVED, 1);
        }
        page->period = period;
    }
    uint64_t transactions = (access->bytes + TRANSACTION_BYTES - 1) / TRANSACTION_BYTES;
    counts[access->requester] += (uint32_t)(transactions * weight * COUNT_UNIT / ONE);
    page->owner_period = access->requester == access->home ? period : page->owner_period;
}

const UmsimPolicy griffin_policy = {
    UMSIM_POLICY_HEADER,
    .name = "griffin",
    .summary = "Balances first touches, and moves a page to the GPU that its filtered access "
               "counts favour",
    .paper = "Baruah et al., HPCA 2020",
    .parameters =
        (const UmsimParameter[]){
            {"period", UMSIM_TIME, "1us", 1000, UINT64_C(1000000000000),
             "Between updates of the counts"},
            {"weight", UMSIM_RATIO, "3%", 1000, 1000000, "Of the latest period in a count"},
            {"dedicated", UMSIM_RATIO, "2", 1000000, 1000000000,
             "A top count this many times the second wins the page"},
            {"shared", UMSIM_RATIO, "1.3", 1000000, 1000000000,
             "Up to this ratio the page is shared"},
            {"streaming", UMSIM_RATIO, "30", 0, 1000000000000,
             "With fewer 64-byte transactions a period, a page stays"},
            {"interval", UMSIM_TIME, "100us", 0, UINT64_C(1000000000000),
             "The least time between moves of one page"},
            {0},
        },
    .counters = (const char *const[]){"delayed_pages", "moves", NULL},
    .page_state_bytes = sizeof(Page),
    .place = place,
    .migrate = migrate,
    .on_access = on_access,
};

#include <umsim/policy.h>

enum { TRIGGER, SHARING, INTERVAL };
enum { REPLICATED, MOVED };

typedef struct {
    uint32_t interval;
    bool written, moved;
} Page;

static void treat_hot_page(UmsimContext *context, const UmsimAccess *access, Page *page,
                           const uint32_t *counts)
{
    umsim_charge_steps(context, umsim_machine(context)->gpu_count);
    bool is_shared = false;
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus & ~UMSIM_ONLY(access->requester))
        is_shared |= counts[gpu] > umsim_parameter(context, SHARING);
    if (is_shared ? page->written || !umsim_frames_free(context, access->requester) : page->moved)
        return;
    page->moved |= !is_shared;
    umsim_act(context, is_shared ? UMSIM_DUPLICATE : UMSIM_MOVE, access->block,
              umsim_gpu_page(context, access->page), access->requester);
    umsim_count(context, is_shared ? REPLICATED : MOVED, 1);
}

static void on_access(UmsimContext *context, const UmsimAccess *access)
{
    const UmsimMachine *machine = umsim_machine(context);
    Page *page =
        umsim_page_state(context, access->block, access->page & ~(machine->pages_per_gpu_page - 1));
    uint32_t *counts = umsim_page_counts(context, access->block, access->page);
    uint32_t interval = (uint32_t)(umsim_now_ps(context) / umsim_parameter(context, INTERVAL));
    if (page->interval != interval) {
        *page = (Page){.interval = interval};
        UMSIM_FOR_EACH_PROCESSOR (gpu, machine->gpus)
            counts[gpu] = 0;
    }
    page->written |= access->writes;
    uint64_t before = counts[access->requester], trigger = umsim_parameter(context, TRIGGER);
    counts[access->requester] += access->count;
    if (access->home != access->requester && before < trigger && before + access->count >= trigger)
        treat_hot_page(context, access, page, counts);
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    umsim_map_in_place(context, fault, fault->pages);
}

const UmsimPolicy verghese_policy = {
    UMSIM_POLICY_HEADER,
    .name = "verghese",
    .summary =
        "A hot remote page moves if it is unshared, and is copied if it is shared but not written",
    .paper = "Verghese et al., ASPLOS 1996",
    .parameters =
        (const UmsimParameter[]){
            {"trigger", UMSIM_COUNT, "128", 1, UINT32_MAX,
             "Accesses by one GPU that make a page hot"},
            {"sharing", UMSIM_COUNT, "32", 0, UINT32_MAX, "With more by another GPU, it is shared"},
            {"interval", UMSIM_TIME, "1ms", 1000000, UINT64_C(1000000000000),
             "Between resets of the counts"},
            {0},
        },
    .counters = (const char *const[]){"replicated", "moved", NULL},
    .page_state_bytes = sizeof(Page),
    .migrate = migrate,
    .on_access = on_access,
};

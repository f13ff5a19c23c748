#include <umsim/policy.h>

enum { RESET_AFTER };
enum { CHOSE_DUPLICATION, CHOSE_COUNTERS };

typedef struct {
    uint64_t launches;
    UmsimPages to_duplicate; /* of the fault being decided */
} State;

typedef struct {
    uint64_t launch, shared_faults;
    bool duplicates;
} Object;

static void start(UmsimContext *context)
{
    if (!umsim_machine(context)->has_access_counters)
        umsim_fail(context,
                   "it leaves written objects to counters, so it needs access_counters.enabled=on");
}

static void on_launch(UmsimContext *context, const UmsimKernelEvent *event)
{
    (void)event;
    ((State *)umsim_state(context))->launches++;
}

static bool duplicates(UmsimContext *context, Object *object, bool writes)
{
    uint64_t launches = ((const State *)umsim_state(context))->launches;
    if (object->launch != launches ||
        object->shared_faults == umsim_parameter(context, RESET_AFTER))
        object->shared_faults = 0;
    object->launch = launches;
    if (!object->shared_faults++) {
        object->duplicates = !writes;
        umsim_count(context, writes ? CHOSE_COUNTERS : CHOSE_DUPLICATION, 1);
    }
    return object->duplicates;
}

/* A page that no GPU has yet counts as private, and moves on touch. */
static void migrate(UmsimContext *context, UmsimFault *fault)
{
    State *state = umsim_state(context);
    state->to_duplicate = (UmsimPages){0};
    if (fault->cause != UMSIM_CAUSE_FAULT || fault->requester == UMSIM_CPU)
        return;
    UmsimPages shared = umsim_pages_without(fault->pages, fault->unplaced), left = shared;
    UMSIM_FOR_EACH_PAGE (page, &left) {
        uint64_t address = fault->block_address + page * umsim_machine(context)->page_bytes;
        Object *object = umsim_allocation_state(context, umsim_allocation_at(context, address));
        if (duplicates(context, object, umsim_pages_has(&fault->writes, page)))
            state->to_duplicate =
                umsim_pages_or(state->to_duplicate, umsim_gpu_page(context, page));
        left = umsim_pages_without(left, umsim_gpu_page(context, page));
    }
    umsim_map_in_place(context, fault, umsim_pages_without(shared, state->to_duplicate));
}

static void replicate(UmsimContext *context, UmsimFault *fault)
{
    if (fault->cause == UMSIM_CAUSE_FAULT)
        fault->duplicate = ((const State *)umsim_state(context))->to_duplicate;
}

const UmsimPolicy oasis_policy = {
    UMSIM_POLICY_HEADER,
    .name = "oasis",
    .summary = "Each allocation's shared pages are duplicated or left to counters, by its first "
               "shared fault",
    .paper = "Wang et al., HPCA 2025",
    .parameters =
        (const UmsimParameter[]){
            {"reset_after", UMSIM_COUNT, "8", 1, UINT32_MAX,
             "Shared faults before an allocation chooses again"},
            {0},
        },
    .counters = (const char *const[]){"chose_duplication", "chose_counters", NULL},
    .state_bytes = sizeof(State),
    .allocation_state_bytes = sizeof(Object),
    .start = start,
    .migrate = migrate,
    .replicate = replicate,
    .on_launch = on_launch,
};

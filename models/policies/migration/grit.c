#include <umsim/policy.h>

enum { FAULT_THRESHOLD, NEIGHBOURS };
enum { CHOSE_DUPLICATION, CHOSE_COUNTERS, PREDICTED };
enum { ON_TOUCH, DUPLICATION, COUNTERS };
enum { GROUP_FAN_OUT = 8 };

/* Kept at the first host page of each GPU page. */
typedef struct {
    uint8_t scheme, faults;
    bool written;
} Page;

static void start(UmsimContext *context)
{
    if (!umsim_machine(context)->has_access_counters)
        umsim_fail(context, "one of its schemes needs access_counters.enabled=on");
}

static Page *page_at(UmsimContext *context, UmsimBlock *block, unsigned page)
{
    return umsim_page_state(context, block,
                            page - page % umsim_machine(context)->pages_per_gpu_page);
}

/* A group adopts the scheme that most of its pages have, and then asks the same of the next size.
 */
static void spread(UmsimContext *context, UmsimBlock *block, unsigned page, uint8_t scheme)
{
    const UmsimMachine *machine = umsim_machine(context);
    unsigned step = machine->pages_per_gpu_page;
    for (unsigned span = step * GROUP_FAN_OUT; span <= machine->pages_per_block;
         span *= GROUP_FAN_OUT) {
        unsigned first = page - page % span, agreeing = 0;
        for (unsigned other = first; other < first + span; other += step)
            agreeing += page_at(context, block, other)->scheme == scheme;
        if (2 * agreeing <= span / step)
            return;
        umsim_count(context, PREDICTED, span / step - agreeing);
        for (unsigned other = first; other < first + span; other += step)
            page_at(context, block, other)->scheme = scheme;
    }
}

static void count_fault(UmsimContext *context, const UmsimFault *fault, unsigned page)
{
    Page *state = page_at(context, fault->block, page);
    state->written |= umsim_pages_has(&fault->writes, page);
    if (++state->faults < umsim_parameter(context, FAULT_THRESHOLD))
        return;
    uint8_t scheme = state->written ? COUNTERS : DUPLICATION;
    state->faults = 0;
    if (scheme == state->scheme)
        return;
    state->scheme = scheme;
    umsim_count(context, state->written ? CHOSE_COUNTERS : CHOSE_DUPLICATION, 1);
    if (umsim_parameter(context, NEIGHBOURS))
        spread(context, fault->block, page, scheme);
}

static UmsimPages pages_under(UmsimContext *context, const UmsimFault *fault, uint8_t scheme)
{
    UmsimPages pages = {0};
    UMSIM_FOR_EACH_PAGE (page, &fault->pages)
        if (page_at(context, fault->block, page)->scheme == scheme)
            umsim_pages_add(&pages, page);
    return pages;
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    if (fault->cause != UMSIM_CAUSE_FAULT || fault->requester == UMSIM_CPU)
        return;
    UmsimPages left = fault->pages;
    UMSIM_FOR_EACH_PAGE (page, &left) {
        count_fault(context, fault, page);
        left = umsim_pages_without(left, umsim_gpu_page(context, page));
    }
    umsim_map_in_place(context, fault,
                       umsim_pages_without(pages_under(context, fault, COUNTERS), fault->unplaced));
}

static void replicate(UmsimContext *context, UmsimFault *fault)
{
    fault->duplicate = pages_under(context, fault, DUPLICATION);
}

const UmsimPolicy grit_policy = {
    UMSIM_POLICY_HEADER,
    .name = "grit",
    .summary = "Each page moves on touch until it has faulted often, and is then duplicated or "
               "left to counters",
    .paper = "Wang et al., HPCA 2024",
    .parameters =
        (const UmsimParameter[]){
            {"fault_threshold", UMSIM_COUNT, "4", 1, 255,
             "Faults on a page before its scheme is chosen"},
            {"neighbours", UMSIM_SWITCH, "on", 0, 1,
             "Groups of 8, 64 and 512 pages adopt their majority's scheme"},
            {0},
        },
    .counters = (const char *const[]){"chose_duplication", "chose_counters", "predicted", NULL},
    .page_state_bytes = sizeof(Page),
    .start = start,
    .migrate = migrate,
    .replicate = replicate,
    .needs = UMSIM_NEEDS_HARDWARE,
};

#include <umsim/policy.h>

enum { MOST_MOVES };
enum { PINNED };

static UmsimPages frozen_pages(UmsimContext *context, const UmsimFault *fault)
{
    UmsimPages frozen = {0};
    UMSIM_FOR_EACH_PAGE (page, &fault->pages)
        if (*(uint8_t *)umsim_page_state(context, fault->block, page) >=
            umsim_parameter(context, MOST_MOVES))
            umsim_pages_add(&frozen, page);
    return umsim_pages_without(frozen, fault->unplaced);
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    umsim_charge_steps(context, umsim_pages_count(fault->pages));
    UmsimPages frozen = frozen_pages(context, fault);
    umsim_map_in_place(context, fault, frozen);
    UmsimPages taken = umsim_pages_without(umsim_pages_and(fault->writes, fault->pages),
                                           umsim_pages_or(frozen, fault->unplaced));
    UMSIM_FOR_EACH_PAGE (page, &taken) {
        uint8_t *moves = umsim_page_state(context, fault->block, page);
        if (fault->requester == UMSIM_CPU)
            *moves = 0;
        else if (umsim_copies(fault->block, page) & ~UMSIM_ONLY(fault->requester) &
                 ~UMSIM_ONLY(UMSIM_CPU))
            umsim_count(context, PINNED, ++*moves == umsim_parameter(context, MOST_MOVES));
    }
}

static void replicate(UmsimContext *context, UmsimFault *fault)
{
    fault->duplicate = umsim_pages_without(
        fault->pages, umsim_pages_or(frozen_pages(context, fault), fault->unplaced));
}

const UmsimPolicy bolosky_policy = {
    UMSIM_POLICY_HEADER,
    .name = "bolosky",
    .summary = "Readers get copies and a writer takes the page, until it has moved so often that "
               "it is pinned",
    .paper = "Bolosky et al., SOSP 1989",
    .parameters =
        (const UmsimParameter[]){
            {"moves", UMSIM_COUNT, "4", 1, 255,
             "Times that a writer takes a page from other GPUs before it is pinned"},
            {0},
        },
    .counters = (const char *const[]){"pinned_pages", NULL},
    .page_state_bytes = sizeof(uint8_t),
    .migrate = migrate,
    .replicate = replicate,
};

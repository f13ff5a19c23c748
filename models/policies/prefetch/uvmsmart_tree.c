#include <umsim/policy.h>

enum { LEAF, ROOT, WHEN_FULL };

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    UmsimProcessors *filled = umsim_state(context), own = UMSIM_ONLY(fault->requester);
    if (!umsim_parameter(context, WHEN_FULL) && fault->requester != UMSIM_CPU &&
        !umsim_frames_free(context, fault->requester))
        *filled |= own;
    if (fault->common_destination == fault->requester && !(*filled & own))
        fault->prefetch = umsim_pages_grow_tree(
            context, fault->pages, umsim_resident(fault->block, fault->requester),
            umsim_pages_range(fault->first_page, fault->end_page), umsim_parameter(context, LEAF),
            umsim_parameter(context, ROOT));
}

const UmsimPolicy uvmsmart_tree_policy = {
    UMSIM_POLICY_HEADER,
    .name = "uvmsmart-tree",
    .summary = "Fetches a leaf, then each span above it that is over half full, counting those "
               "just completed",
    .paper = "Ganguly, Zhang, Yang and Melhem, ISCA 2019",
    .parameters =
        (const UmsimParameter[]){
            {"leaf", UMSIM_BYTES, "64KiB", 4096, UMSIM_BLOCK_BYTES, "What every fault brings"},
            {"root", UMSIM_BYTES, "2MiB", 4096, UMSIM_BLOCK_BYTES, "The largest span"},
            {"when_full", UMSIM_SWITCH, "on", 0, 1, "It goes on once the GPU's memory has filled"},
            {0},
        },
    .state_bytes = sizeof(UmsimProcessors),
    .prefetch = prefetch,
};

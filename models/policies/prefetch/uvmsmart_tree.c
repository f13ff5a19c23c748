#include <umsim/policy.h>

enum { LEAF, ROOT };

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    if (fault->common_destination == fault->requester)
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
            {0},
        },
    .prefetch = prefetch,
};

#include <umsim/policy.h>

enum { VICTIMS, LEAF };

static void start(UmsimContext *context)
{
    *(UmsimContext **)umsim_state(context) =
        umsim_delegate_role(context, "eviction", umsim_parameter_text(context, VICTIMS));
}

/* Earlier victims for the same fault have lost their frames, but are still resident. */
static UmsimPages staying(UmsimContext *context, const UmsimBlock *block, UmsimProcessor gpu)
{
    const UmsimMachine *machine = umsim_machine(context);
    unsigned leaf = (unsigned)(umsim_parameter(context, LEAF) / machine->page_bytes);
    leaf = leaf > machine->pages_per_frame ? leaf : machine->pages_per_frame;
    UmsimPages pages = umsim_resident(block, gpu);
    for (unsigned page = 0; (page = umsim_pages_next(&pages, page)) < UMSIM_MOST_PAGES;
         page += leaf - page % leaf)
        if (umsim_frame_of(context, block, gpu, page) == UMSIM_NO_FRAME)
            pages = umsim_pages_without(pages, umsim_pages_range(page, page + leaf - page % leaf));
    return pages;
}

/* The prefetcher's rule, for absence instead of presence. */
static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    UmsimContext *victims = *(UmsimContext **)umsim_state(context);
    umsim_policy_of(victims)->evict(victims, eviction);
    unsigned page = 0;
    const UmsimBlock *block = umsim_frame_block(context, eviction->gpu, eviction->victim, &page);
    if (!block)
        return;
    UmsimPages all = umsim_paged(block);
    UmsimPages absent = umsim_pages_without(all, staying(context, block, eviction->gpu));
    eviction->also = umsim_pages_or(
        eviction->also,
        umsim_pages_grow_tree(context, umsim_pages_range(page, page + 1), absent, all,
                              umsim_parameter(context, LEAF), UMSIM_BLOCK_BYTES));
}

const UmsimPolicy tree_eviction_policy = {
    UMSIM_POLICY_HEADER,
    .name = "tree-eviction",
    .summary = "Evicts a leaf, then every span above it that is left under half full",
    .paper = "Ganguly, Zhang, Yang and Melhem, ISCA 2019",
    .parameters =
        (const UmsimParameter[]){
            {"victims", UMSIM_TEXT, "nested-lru", 0, 0, "The eviction policy that picks victims"},
            {"leaf", UMSIM_BYTES, "64KiB", 4096, UMSIM_BLOCK_BYTES, "The least that is evicted"},
            {0},
        },
    .state_bytes = sizeof(UmsimContext *),
    .start = start,
    .evict = evict,
};

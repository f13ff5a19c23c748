#include <umsim/policy.h>

enum { THRESHOLD, MIN_FAULTS, AWAY_FROM_PREFERRED };
enum { BIG_PAGE_BYTES = 65536, MILLION = 1000000 };

typedef struct {
    UmsimProcessor destination;
    uint64_t faults;
} BlockState;

/* Leaves are host pages. The tree starts at a 64 KiB boundary, which may lie before the first
 * page; the leaves in between are empty, but count towards the size of a node. */
typedef struct {
    unsigned origin, first, end;
    unsigned big_page; /* in pages; 0 if the block holds none */
    UmsimPages occupied;
    unsigned before_word[UMSIM_PAGE_WORDS + 1]; /* the occupied pages before each of its words */
} Tree;

static Tree plant_tree(UmsimContext *context, const UmsimFault *fault)
{
    uint64_t page_bytes = umsim_machine(context)->page_bytes;
    unsigned big_page = page_bytes < BIG_PAGE_BYTES ? (unsigned)(BIG_PAGE_BYTES / page_bytes) : 1;
    unsigned first_big = (fault->first_page + big_page - 1) / big_page * big_page;
    bool holds_big_page = first_big + big_page <= fault->end_page;
    UmsimPages present =
        umsim_pages_or(umsim_resident(fault->block, fault->common_destination), fault->pages);
    return (Tree){
        .origin = holds_big_page ? fault->first_page / big_page * big_page : fault->first_page,
        .first = fault->first_page,
        .end = fault->end_page,
        .big_page = holds_big_page ? big_page : 0,
        .occupied = umsim_pages_and(present, umsim_pages_range(fault->first_page, fault->end_page)),
    };
}

/* A fault counts as filling its whole big page, unless something there is thrashing. */
static void round_to_big_pages(Tree *tree, const UmsimFault *fault)
{
    unsigned size = tree->big_page ? tree->big_page : tree->end - tree->first;
    for (unsigned page = umsim_pages_next(&fault->pages, tree->first), start = 0; page < tree->end;
         page = umsim_pages_next(&fault->pages, start + size)) {
        start = page - (page - tree->origin) % size;
        UmsimPages region = umsim_pages_range(start > tree->first ? start : tree->first,
                                              start + size < tree->end ? start + size : tree->end);
        if (!umsim_pages_any(umsim_pages_and(region, fault->contended)))
            tree->occupied = umsim_pages_or(tree->occupied, region);
    }
}

static unsigned occupied_before(const Tree *tree, unsigned page)
{
    return tree->before_word[page / 64] +
           (page % 64 ? umsim_count_bits(tree->occupied.words[page / 64] << (64 - page % 64)) : 0);
}

/* The largest node above the page that is dense enough, looking past those that are not. */
static UmsimPages densest_ancestor(const Tree *tree, unsigned page, uint64_t threshold)
{
    for (unsigned span = UMSIM_MOST_PAGES; span; span /= 2) {
        unsigned start = tree->origin + ((page - tree->origin) & ~(span - 1));
        unsigned end = start + span < tree->end ? start + span : tree->end;
        uint64_t occupied = occupied_before(tree, end) - occupied_before(tree, start);
        if (occupied * MILLION > (end - start) * threshold) {
            /* The driver's quirk: a node that starts in the padding loses that many real pages. */
            unsigned padding = tree->first - tree->origin;
            return umsim_pages_range(start < tree->first ? tree->first + padding : start, end);
        }
    }
    return (UmsimPages){{0}};
}

static UmsimPages grow_selection(UmsimContext *context, const UmsimFault *fault)
{
    Tree tree = plant_tree(context, fault);
    if (fault->advice->kind != UMSIM_MEMORY_SYSTEM)
        round_to_big_pages(&tree, fault);
    for (unsigned i = 0; i < UMSIM_PAGE_WORDS; i++)
        tree.before_word[i + 1] = tree.before_word[i] + umsim_count_bits(tree.occupied.words[i]);
    uint64_t threshold = umsim_parameter(context, THRESHOLD);
    UmsimPages selected = {{0}};
    /* A page within a selected node has that same node as its own densest ancestor. */
    UmsimPages unexplained = umsim_pages_without(fault->pages, fault->contended);
    UMSIM_FOR_EACH_PAGE (page, &unexplained) {
        selected = umsim_pages_or(selected, densest_ancestor(&tree, page, threshold));
        unexplained = umsim_pages_without(unexplained, selected);
    }
    return selected;
}

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    UmsimProcessor destination = fault->common_destination, preferred = fault->advice->preferred;
    BlockState *state = umsim_block_state(context, fault->block);
    if (state->destination != destination)
        *state = (BlockState){destination, 0};
    state->faults += umsim_pages_count(fault->pages);
    if (state->faults < umsim_parameter(context, MIN_FAULTS))
        return;
    UmsimPages all = umsim_pages_range(fault->first_page, fault->end_page);
    bool is_busy_system_memory =
        fault->advice->kind == UMSIM_MEMORY_SYSTEM && fault->cause == UMSIM_CAUSE_ACCESS_COUNTER;
    if (destination == preferred &&
        (is_busy_system_memory ||
         !umsim_pages_any(umsim_pages_and(all, umsim_populated(fault->block)))))
        fault->prefetch = all;
    else if (preferred == UMSIM_NOWHERE || destination == preferred ||
             umsim_parameter(context, AWAY_FROM_PREFERRED))
        fault->prefetch = grow_selection(context, fault);
    if (destination == UMSIM_CPU)
        fault->prefetch = umsim_pages_without(
            fault->prefetch, umsim_pages_and(umsim_resident(fault->block, UMSIM_CPU),
                                             umsim_mapped(fault->block, UMSIM_CPU)));
}

const UmsimPolicy nvidia_tree_policy = {
    UMSIM_POLICY_HEADER,
    .name = "nvidia-tree",
    .summary = "Completes the largest aligned span around a fault that is over half present",
    .paper = "NVIDIA open-gpu-kernel-modules 595.45.04, uvm_perf_prefetch.c",
    .parameters =
        (const UmsimParameter[]){
            {"threshold", UMSIM_RATIO, "51%", 0, MILLION,
             "A span is completed if more than this is present"},
            {"min_faults", UMSIM_COUNT, "1", 1, 20, "Faults in a block before it prefetches"},
            {"away_from_preferred", UMSIM_SWITCH, "off", 0, 1,
             "Also prefetch to other places than the preferred one; unless set, on before "
             "driver.release 590"},
            {0},
        },
    .block_state_bytes = sizeof(BlockState),
    .prefetch = prefetch,
};

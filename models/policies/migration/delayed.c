#include <umsim/policy.h>

/* Ganguly's delayed migration, with a fixed threshold or one that adapts. */
enum { THRESHOLD, PENALTY };
enum { GROUP_BYTES = 65536, GROUPS = UMSIM_BLOCK_BYTES / GROUP_BYTES };

typedef struct {
    uint32_t remote_accesses[GROUPS], evictions[GROUPS];
} Block;

static unsigned group_of(UmsimContext *context, unsigned page)
{
    return (unsigned)(page * umsim_machine(context)->page_bytes / GROUP_BYTES);
}

/* The access that moves the group. Only the adaptive one has a penalty. */
static uint64_t threshold_of(UmsimContext *context, UmsimProcessor gpu, const Block *block,
                             unsigned group)
{
    uint64_t threshold = umsim_parameter(context, THRESHOLD),
             penalty = umsim_parameter(context, PENALTY);
    if (!penalty)
        return threshold;
    uint64_t capacity = umsim_frame_capacity(context, gpu);
    if (*(UmsimProcessors *)umsim_state(context) & UMSIM_ONLY(gpu) || !capacity)
        return threshold * penalty * (block->evictions[group] + 1);
    return threshold * (capacity - umsim_frames_free(context, gpu)) / capacity + 1;
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    UmsimProcessor gpu = fault->requester;
    if (gpu == UMSIM_CPU || fault->cause != UMSIM_CAUSE_FAULT)
        return;
    const Block *block = umsim_block_state(context, fault->block);
    UmsimPages reads =
        umsim_pages_without(fault->pages, umsim_pages_or(fault->writes, fault->pinned));
    bool maps = false;
    UMSIM_FOR_EACH_PAGE (page, &reads) {
        UmsimProcessor home = umsim_closest_copy(context, fault->block, page, gpu);
        if (home != gpu && umsim_can_reach(context, home) & UMSIM_ONLY(gpu) &&
            threshold_of(context, gpu, block, group_of(context, page)) > 1) {
            fault->destination[page] = (uint8_t)home;
            maps = true;
        }
    }
    if (!maps)
        return;
    /* The design reads remote pages without a fault; one fault for a block comes close. */
    UmsimPages local = umsim_resident(fault->block, gpu);
    fault->contended = umsim_pages_or(fault->contended, local);
    umsim_act(context, UMSIM_MAP, fault->block,
              umsim_pages_without(umsim_paged(fault->block), local), gpu);
}

static void on_access(UmsimContext *context, const UmsimAccess *access)
{
    if (access->home == access->requester)
        return;
    Block *block = umsim_block_state(context, access->block);
    unsigned group = group_of(context, access->page);
    block->remote_accesses[group] += access->count;
    if (!access->writes &&
        block->remote_accesses[group] < threshold_of(context, access->requester, block, group))
        return;
    block->remote_accesses[group] = 0;
    UmsimPages pages = umsim_pages_within(context, access->block,
                                          access->address / GROUP_BYTES * GROUP_BYTES, GROUP_BYTES);
    umsim_act(context, UMSIM_REQUEST, access->block,
              umsim_pages_and(pages, umsim_paged(access->block)), access->requester);
}

static void on_move(UmsimContext *context, const UmsimMove *move)
{
    Block *block = umsim_block_state(context, move->block);
    bool evicts = move->cause == UMSIM_CAUSE_EVICTION;
    unsigned previous = GROUPS;
    UMSIM_FOR_EACH_PAGE (page, &move->pages) {
        unsigned group = group_of(context, page);
        block->remote_accesses[group] = 0;
        block->evictions[group] += evicts && group != previous;
        previous = group;
    }
    if (evicts)
        *(UmsimProcessors *)umsim_state(context) |= UMSIM_ONLY(move->from);
}

#define THRESHOLD_PARAMETER                                                                        \
    {                                                                                              \
        "threshold", UMSIM_COUNT, "8", 1, 1 << 20, "Remote reads of 64 KiB that move it"           \
    }

#define COMMON                                                                                     \
    UMSIM_POLICY_HEADER, .paper = "Ganguly, Zhang, Yang and Melhem, IPDPS 2020",                   \
                         .state_bytes = sizeof(UmsimProcessors), /* that have had to evict */      \
        .block_state_bytes = sizeof(Block), .migrate = migrate, .on_move = on_move,                \
                         .on_access = on_access

const UmsimPolicy delayed_policy = {
    COMMON,
    .name = "delayed",
    .summary = "A GPU reads remotely until it has done so often enough; a write moves at once",
    .parameters = (const UmsimParameter[]){THRESHOLD_PARAMETER, {0}},
};

const UmsimPolicy adaptive_threshold_policy = {
    COMMON,
    .name = "adaptive-threshold",
    .summary = "Delayed migration whose threshold rises as memory fills, and with each eviction",
    .parameters =
        (const UmsimParameter[]){
            THRESHOLD_PARAMETER,
            {"penalty", UMSIM_COUNT, "2", 1, 1024,
             "Once memory is full, the threshold is times this, and times the round trips plus "
             "one"},
            {0},
        },
};

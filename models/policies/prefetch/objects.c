#include <umsim/policy.h>

enum { VICTIMS, LARGEST };
enum { MILLION = 1000000 };

typedef struct {
    uint64_t address, bytes;
} Object;

static void start(UmsimContext *context)
{
    *(UmsimContext **)umsim_state(context) =
        umsim_delegate_role(context, "eviction", umsim_parameter_text(context, VICTIMS));
}

/* The allocation that a page belongs to; or its piece, if it is too large to move whole. */
static Object object_at(UmsimContext *context, const UmsimBlock *block, unsigned page)
{
    const UmsimMachine *machine = umsim_machine(context);
    uint64_t address = umsim_block_address(block) + page * machine->page_bytes;
    const UmsimAllocation *allocation = umsim_allocation_from(context, address);
    if (!allocation || allocation->address >= address + machine->page_bytes)
        return (Object){address, machine->page_bytes};
    uint64_t blocks = umsim_frame_capacity(context, UMSIM_GPU(0)) * machine->pages_per_frame /
                      machine->pages_per_block * umsim_parameter(context, LARGEST) / MILLION;
    uint64_t piece = (blocks ? blocks : 1) * UMSIM_BLOCK_BYTES;
    uint64_t offset =
        address > allocation->address ? (address - allocation->address) / piece * piece : 0;
    uint64_t rest = allocation->bytes - offset;
    return (Object){allocation->address + offset, rest < piece ? rest : piece};
}

/* A block's state is the set of processors to which it has been sent with its object. That keeps
 * each of an object's faults and victims from queueing the whole object again. */
static void send_rest(UmsimContext *context, Object object, UmsimBlock *leader,
                      UmsimProcessor processor, UmsimAction action)
{
    bool arrives = action == UMSIM_MOVE;
    UmsimProcessors *sent = umsim_block_state(context, leader), only = UMSIM_ONLY(processor);
    if ((bool)(*sent & only) == arrives)
        return;
    for (uint64_t address = object.address; address < object.address + object.bytes;
         address = (address | (UMSIM_BLOCK_BYTES - 1)) + 1) {
        umsim_charge_steps(context, 1);
        UmsimBlock *block = umsim_block_at(context, address);
        sent = umsim_block_state(context, block);
        *sent = arrives ? only : *sent & ~only;
        if (block != leader)
            umsim_act(context, action, block,
                      umsim_pages_within(context, block, object.address, object.bytes), processor);
    }
}

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    if (fault->common_destination != fault->requester)
        return;
    Object object = object_at(context, fault->block, umsim_pages_next(&fault->pages, 0));
    fault->prefetch = umsim_pages_within(context, fault->block, object.address, object.bytes);
    send_rest(context, object, fault->block, fault->requester, UMSIM_MOVE);
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    UmsimContext *victims = *(UmsimContext **)umsim_state(context);
    umsim_policy_of(victims)->evict(victims, eviction);
    unsigned page = 0;
    UmsimBlock *block = umsim_frame_block(context, eviction->gpu, eviction->victim, &page);
    if (!block)
        return;
    Object object = object_at(context, block, page);
    eviction->also = umsim_pages_within(context, block, object.address, object.bytes);
    send_rest(context, object, block, eviction->gpu, UMSIM_EVICT);
}

const UmsimPolicy objects_policy = {
    UMSIM_POLICY_HEADER,
    .name = "objects",
    .summary = "Fetches and evicts whole allocations, or large pieces of them",
    .paper = "After GDM (SIGMETRICS 2014), RSVM (PACT 2013) and VAST (PACT 2014)",
    .parameters =
        (const UmsimParameter[]){
            {"victims", UMSIM_TEXT, "fault-lru", 0, 0, "The eviction policy that picks victims"},
            {"largest", UMSIM_RATIO, "12.5%", 0, MILLION,
             "Of a GPU's memory, the most that moves as one; at least 2 MiB"},
            {0},
        },
    .state_bytes = sizeof(UmsimContext *),
    .block_state_bytes = sizeof(UmsimProcessors),
    .start = start,
    .prefetch = prefetch,
    .evict = evict,
};

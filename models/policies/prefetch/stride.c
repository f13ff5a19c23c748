#include <umsim/policy.h>

enum { DEGREE, CONFIRMATIONS };

/* One for each allocation. Addresses and strides wrap, so a stride may be negative. */
typedef struct {
    UmsimProcessor requester;
    uint64_t latest, stride;
    uint64_t expected; /* the next fault, if what was prefetched is used */
    uint64_t repeats;
} Stream;

static void observe(Stream *stream, uint64_t address)
{
    if (address == stream->expected || address - stream->latest == stream->stride) {
        stream->repeats++;
    } else {
        stream->stride = address - stream->latest;
        stream->repeats = 0;
    }
    stream->latest = address;
}

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    if (fault->common_destination != fault->requester)
        return;
    const UmsimAllocation *allocation = fault->allocation;
    uint64_t page_bytes = umsim_machine(context)->page_bytes;
    Stream *stream = umsim_allocation_state(context, allocation);
    if (stream->requester != fault->requester)
        *stream = (Stream){.requester = fault->requester};
    umsim_charge_steps(context, umsim_pages_count(fault->pages));
    UMSIM_FOR_EACH_PAGE (page, &fault->pages)
        observe(stream, fault->block_address + page * page_bytes);
    if (!stream->stride || stream->repeats < umsim_parameter(context, CONFIRMATIONS))
        return;
    uint64_t address = stream->latest + stream->stride;
    for (uint64_t left = umsim_parameter(context, DEGREE);
         left && address - allocation->address < allocation->bytes;
         left--, address += stream->stride) {
        UmsimBlock *block = umsim_block_at(context, address);
        UmsimPages page = umsim_pages_without(umsim_pages_within(context, block, address, 1),
                                              umsim_resident(block, fault->requester));
        if (block == fault->block)
            fault->prefetch = umsim_pages_or(fault->prefetch, page);
        else
            umsim_act(context, UMSIM_MOVE, block, page, fault->requester);
    }
    stream->expected = address;
}

const UmsimPolicy stride_policy = {
    UMSIM_POLICY_HEADER,
    .name = "stride",
    .summary = "When an allocation's faults keep one distance apart, fetches the next pages at it",
    .parameters =
        (const UmsimParameter[]){
            {"degree", UMSIM_COUNT, "16", 1, 512, "Pages fetched ahead"},
            {"confirmations", UMSIM_COUNT, "1", 1, 64,
             "Repeats of a distance before it is trusted"},
            {0},
        },
    .allocation_state_bytes = sizeof(Stream),
    .prefetch = prefetch,
};

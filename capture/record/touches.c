#include "capture/record/touches.h"

#include "capture/record/allocations.h"
#include "capture/record/ordering.h"

#include <string.h>

typedef struct {
    AddressRange ranges[TRACE_MOST_HOST_RANGES];
    const RecordedAllocation *owners[TRACE_MOST_HOST_RANGES];
    uint32_t count, turn; /* the range that a replay would go on with */
    bool writes, has_gone_round;
} Pass;

/* Makes an item of the first ranges, and keeps the others. */
static void add_first(Recording *recording, Pass *pass, uint32_t count)
{
    TraceItem item = trace_item(ITEM_HOST);
    item.host = (HostAccess){pass->ranges, count, 1, 0, pass->writes};
    if (count)
        ordering_add_to_host(recording, item);
    pass->count -= count;
    memmove(pass->ranges, pass->ranges + count, pass->count * sizeof *pass->ranges);
    memmove(pass->owners, pass->owners + count, pass->count * sizeof *pass->owners);
    pass->turn = 0;
    pass->has_gone_round = false;
}

static bool continues(const Pass *pass, uint32_t index, const RecordedAllocation *owner,
                      AddressRange page)
{
    return pass->owners[index] == owner &&
           pass->ranges[index].address + pass->ranges[index].bytes == page.address;
}

static void add_touch(Recording *recording, Pass *pass, const RecordedAllocation *owner,
                      AddressRange page, bool writes)
{
    if (writes != pass->writes || pass->count == TRACE_MOST_HOST_RANGES ||
        (pass->has_gone_round && !continues(pass, pass->turn, owner, page)))
        add_first(recording, pass, pass->count);
    pass->writes = writes;
    for (uint32_t i = pass->count; !pass->has_gone_round && i--;)
        if (continues(pass, i, owner, page)) {
            add_first(recording, pass, i);
            pass->has_gone_round = true;
        }
    if (pass->has_gone_round) {
        pass->ranges[pass->turn].bytes += page.bytes;
        pass->turn = (pass->turn + 1) % pass->count;
    } else {
        pass->owners[pass->count] = owner;
        pass->ranges[pass->count++] = page;
    }
}

void touches_add(Recording *recording, Received received)
{
    const uint64_t *touches = (const void *)received.payload,
                   page_bytes = received.message->page_bytes;
    Pass pass = {0};
    for (size_t i = 0; i < received.message->payload_bytes / sizeof *touches; i++) {
        uint64_t address = touches[i] / 2, page = address - address % page_bytes;
        const RecordedAllocation *owner = allocation_at(recording, address);
        if (!owner)
            continue;
        uint64_t start = MAX(page, owner->range.address);
        uint64_t end = MIN(page + page_bytes, owner->range.address + owner->range.bytes);
        add_touch(recording, &pass, owner, (AddressRange){start, end - start}, touches[i] % 2);
    }
    add_first(recording, &pass, pass.count);
    ordering_await_host(recording);
}

#include <umsim/policy.h>

enum { ENTRIES };
enum { FORWARDED, MERGED };

typedef struct {
    uint64_t address;
    UmsimLineBytes written;
    UmsimProcessors subscribers;
} Entry;

/* A ring, oldest first, and the position in it that each hash of a line was last given. */
typedef struct {
    Entry *entries;
    uint64_t *positions;
    uint64_t first, end;
} Queue;

enum { HASH_SLOTS = 4096 };

static void start(UmsimContext *context)
{
    Queue *queues = umsim_state(context);
    umsim_require_peers(context);
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus) {
        queues[gpu].entries =
            umsim_allocate(context, umsim_parameter(context, ENTRIES) * sizeof(Entry));
        queues[gpu].positions = umsim_allocate(context, HASH_SLOTS * sizeof(uint64_t));
    }
}

/* A GPU subscribes by touching a page, which is where the paper's profiling run ends up. */
static void replicate(UmsimContext *context, UmsimFault *fault)
{
    (void)context;
    fault->mirror = umsim_pages_range(fault->first_page, fault->end_page);
}

static void drain_one(UmsimContext *context, UmsimProcessor gpu)
{
    Queue *queue = (Queue *)umsim_state(context) + gpu;
    const Entry *entry = &queue->entries[queue->first++ % umsim_parameter(context, ENTRIES)];
    umsim_forward_store(context, gpu, entry->subscribers, entry->address,
                        umsim_line_bytes_count(entry->written));
    umsim_count(context, FORWARDED, 1);
}

static Entry *entry_for(UmsimContext *context, UmsimProcessor gpu, uint64_t address)
{
    Queue *queue = (Queue *)umsim_state(context) + gpu;
    uint64_t capacity = umsim_parameter(context, ENTRIES);
    uint64_t *position =
        &queue->positions[address * UINT64_C(0x9e3779b97f4a7c15) / (UINT64_MAX / HASH_SLOTS + 1)];
    if (*position >= queue->first && *position < queue->end &&
        queue->entries[*position % capacity].address == address) {
        umsim_count(context, MERGED, 1);
        return &queue->entries[*position % capacity];
    }
    if (queue->end - queue->first == capacity)
        drain_one(context, gpu);
    *position = queue->end++;
    queue->entries[*position % capacity] = (Entry){.address = address};
    return &queue->entries[*position % capacity];
}

static void on_access(UmsimContext *context, const UmsimAccess *access)
{
    if (!access->writes)
        return;
    UmsimProcessors subscribers =
        umsim_copies(access->block, access->page) & ~UMSIM_ONLY(access->home);
    uint64_t end = access->address + access->bytes;
    for (uint64_t address = access->address, stop; subscribers && address < end; address = stop) {
        unsigned offset = address % UMSIM_LINE_BYTES;
        stop =
            end - (address - offset) < UMSIM_LINE_BYTES ? end : address - offset + UMSIM_LINE_BYTES;
        if (access->kind == UMSIM_ATOMIC) {
            umsim_forward_store(context, access->requester, subscribers, address,
                                (unsigned)(stop - address));
            umsim_count(context, FORWARDED, 1);
            continue;
        }
        Entry *entry = entry_for(context, access->requester, address - offset);
        umsim_line_bytes_add(&entry->written, offset, (unsigned)(stop - address));
        entry->subscribers |= subscribers;
    }
}

static void on_fence(UmsimContext *context, UmsimFence *fence)
{
    const Queue *queue = (const Queue *)umsim_state(context) + fence->gpu;
    while (queue->first < queue->end)
        drain_one(context, fence->gpu);
}

const UmsimPolicy gps_policy = {
    UMSIM_POLICY_HEADER,
    .name = "gps",
    .summary = "Each GPU that uses a page has a writable copy, and stores are merged and sent to "
               "the others",
    .paper = "Muthukrishnan et al., MICRO 2021",
    .parameters =
        (const UmsimParameter[]){
            {"entries", UMSIM_COUNT, "512", 1, 65536, "Lines in each GPU's write queue"},
            {0},
        },
    .counters = (const char *const[]){"forwarded_lines", "merged_stores", NULL},
    .state_bytes = UMSIM_NOWHERE * sizeof(Queue),
    .start = start,
    .replicate = replicate,
    .on_access = on_access,
    .on_fence = on_fence,
};

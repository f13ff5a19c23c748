#include <umsim/policy.h>

enum { TABLE_ENTRIES, BUFFER_ENTRIES, RING, BUSY_QUEUE, HOP };
enum { PREFETCH_HITS, RING_HITS };
enum { MOST_SHARERS = 8 };

/* The latest SMs to ask for one translation. */
typedef struct {
    uint64_t entry;
    unsigned count;
    uint16_t sms[MOST_SHARERS];
} Sharing;

typedef struct {
    Sharing *table;
    UmsimTlb **buffers;
} Gpu;

static void start(UmsimContext *context)
{
    const UmsimMachine *machine = umsim_machine(context);
    UMSIM_FOR_EACH_PROCESSOR (id, machine->gpus) {
        Gpu *gpu = (Gpu *)umsim_state(context) + id;
        gpu->table =
            umsim_allocate(context, umsim_parameter(context, TABLE_ENTRIES) * sizeof(Sharing));
        gpu->buffers = umsim_allocate(context, machine->sms_per_gpu * sizeof(UmsimTlb *));
        for (unsigned sm = 0; sm < machine->sms_per_gpu; sm++)
            gpu->buffers[sm] =
                umsim_tlb_new(context, id, (unsigned)umsim_parameter(context, BUFFER_ENTRIES));
    }
}

/* Hops to the nearest TLB on the ring that has the entry, or 0. */
static unsigned probe_ring(UmsimContext *context, const UmsimTranslation *miss)
{
    unsigned ring = (unsigned)umsim_parameter(context, RING), first = miss->sm - miss->sm % ring;
    const UmsimTlb *own = umsim_first_tlb(context, miss->gpu, miss->sm);
    for (unsigned hops = 1; hops < ring; hops++) {
        const UmsimTlb *tlb = umsim_first_tlb(context, miss->gpu, first + (miss->sm + hops) % ring);
        if (tlb != own && umsim_tlb_holds(tlb, miss->entry))
            return hops;
    }
    return 0;
}

static void push_to_sharers(UmsimContext *context, const Gpu *gpu, const UmsimTranslation *miss)
{
    Sharing *sharing = &gpu->table[(miss->entry * UINT64_C(0x9e3779b97f4a7c15) >> 32) %
                                   umsim_parameter(context, TABLE_ENTRIES)];
    if (sharing->entry != miss->entry)
        *sharing = (Sharing){.entry = miss->entry};
    for (unsigned i = 0; i < sharing->count && i < MOST_SHARERS; i++)
        if (sharing->sms[i] != miss->sm)
            umsim_tlb_add(gpu->buffers[sharing->sms[i]], miss->entry);
    sharing->sms[sharing->count++ % MOST_SHARERS] = (uint16_t)miss->sm;
}

static void translate(UmsimContext *context, UmsimTranslation *miss)
{
    if (miss->stage != UMSIM_MISSED_FIRST_TLB)
        return;
    const Gpu *gpu = (const Gpu *)umsim_state(context) + miss->gpu;
    bool prefetched = umsim_tlb_take(gpu->buffers[miss->sm], miss->entry);
    uint64_t hops = !prefetched && miss->queue_ps > umsim_parameter(context, BUSY_QUEUE)
                        ? probe_ring(context, miss)
                        : 0;
    miss->is_final = prefetched || hops;
    if (!miss->is_final) {
        push_to_sharers(context, gpu, miss);
        return;
    }
    miss->answered_ps = miss->ready_ps + (2 * hops + 1) * umsim_parameter(context, HOP);
    umsim_count(context, prefetched ? PREFETCH_HITS : RING_HITS, 1);
}

const UmsimPolicy valkyrie_policy = {
    UMSIM_POLICY_HEADER,
    .name = "valkyrie",
    .summary =
        "L1 TLBs push translations to those that shared them, and probe each other when L2 is busy",
    .paper = "Baruah et al., PACT 2020",
    .parameters =
        (const UmsimParameter[]){
            {"table_entries", UMSIM_COUNT, "100", 1, 65536, "Pages whose sharers are remembered"},
            {"buffer_entries", UMSIM_COUNT, "24", 1, 4096, "In each SM's prefetch buffer"},
            {"ring", UMSIM_COUNT, "16", 1, 1024, "SMs on one ring"},
            {"busy_queue", UMSIM_TIME, "150ns", 0, UINT64_C(1000000000000),
             "With a longer wait for the L2 TLB, the ring is probed"},
            {"hop", UMSIM_TIME, "1ns", 0, UINT64_C(1000000000000), "On the ring"},
            {0},
        },
    .counters = (const char *const[]){"prefetch_hits", "ring_hits", NULL},
    .state_bytes = UMSIM_NOWHERE * sizeof(Gpu),
    .start = start,
    .translate = translate,
};

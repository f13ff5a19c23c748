#include <umsim/policy.h>

enum { SPILL, PEER_LOOKUP };
enum { PEER_HITS, SPILLS };

/* The host's victim gets one more chance, on the GPU that presses least on its own TLB. */
static void keep_victim(UmsimContext *context, UmsimProcessor from, uint64_t entry)
{
    uint64_t *evictions = umsim_state(context);
    evictions[from]++;
    uint64_t victim = umsim_tlb_add(umsim_host_tlb(context), entry);
    UmsimProcessor calmest = from;
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus)
        calmest = evictions[gpu] < evictions[calmest] ? gpu : calmest;
    if (!victim || calmest == from || !umsim_parameter(context, SPILL))
        return;
    uint64_t pushed_out =
        umsim_tlb_add(umsim_last_tlb(context, calmest, 0), umsim_guest_entry(victim));
    evictions[calmest] += pushed_out != umsim_guest_entry(pushed_out) && pushed_out;
    umsim_count(context, SPILLS, 1);
}

static void translate(UmsimContext *context, UmsimTranslation *miss)
{
    if (miss->stage != UMSIM_MISSED_LAST_TLB)
        return;
    miss->skips_host_tlb = true;
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus) {
        UmsimTlb *tlb = umsim_last_tlb(context, gpu, miss->sm);
        if ((gpu != miss->gpu && umsim_tlb_holds(tlb, miss->entry)) ||
            umsim_tlb_take(tlb, umsim_guest_entry(miss->entry))) {
            miss->answered_ps = miss->ready_ps + umsim_latency_ps(context, miss->gpu, UMSIM_CPU) +
                                umsim_latency_ps(context, UMSIM_CPU, gpu) +
                                umsim_parameter(context, PEER_LOOKUP) +
                                umsim_latency_ps(context, gpu, miss->gpu);
            /* Where the GPU walks for itself, that may well be quicker. */
            miss->is_final = miss->walks_at_host;
            umsim_count(context, PEER_HITS, 1);
            break;
        }
    }
    if (miss->displaced && miss->displaced != umsim_guest_entry(miss->displaced))
        keep_victim(context, miss->gpu, miss->displaced);
}

const UmsimPolicy least_tlb_policy = {
    UMSIM_POLICY_HEADER,
    .name = "least-tlb",
    .summary = "The host's TLB holds only what GPUs' TLBs lose, and sends a miss to a GPU that has "
               "the entry",
    .paper = "Li et al., MICRO 2021",
    .parameters =
        (const UmsimParameter[]){
            {"spill", UMSIM_SWITCH, "on", 0, 1,
             "The host's victims go to the GPU with the fewest evictions"},
            {"peer_lookup", UMSIM_TIME, "10ns", 0, UINT64_C(1000000000000),
             "In the tracker and the other GPU's TLB"},
            {0},
        },
    .counters = (const char *const[]){"peer_hits", "spills", NULL},
    .state_bytes = UMSIM_NOWHERE * sizeof(uint64_t),
    .translate = translate,
};

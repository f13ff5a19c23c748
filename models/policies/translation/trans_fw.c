#include <umsim/policy.h>

enum { FILTER_LATENCY, BUSY_QUEUE };
enum { SKIPPED_WALKS, FORWARDED_WALKS };

static void forward_to_owner(UmsimContext *context, UmsimTranslation *miss)
{
    unsigned page =
        (unsigned)(miss->address % UMSIM_BLOCK_BYTES / umsim_machine(context)->page_bytes);
    UmsimProcessors owners =
        umsim_copies(umsim_block_at(context, miss->address), page) & ~UMSIM_ONLY(miss->gpu);
    UmsimProcessor owner = umsim_processors_next(owners, UMSIM_GPU(0));
    if (owner == UMSIM_NOWHERE)
        return;
    uint64_t latency_ps = umsim_latency_ps(context, UMSIM_CPU, owner);
    miss->answered_ps =
        umsim_walk(context, owner, miss->address, miss->ready_ps + latency_ps) + latency_ps;
    /* An answer that comes while the host's walk still waits takes it off the queue. */
    miss->is_final = miss->answered_ps < miss->ready_ps + miss->queue_ps;
    umsim_count(context, FORWARDED_WALKS, 1);
}

static void translate(UmsimContext *context, UmsimTranslation *miss)
{
    if (miss->stage == UMSIM_WILL_FAULT) {
        miss->answered_ps = miss->ready_ps + umsim_parameter(context, FILTER_LATENCY);
        miss->is_final = true;
        umsim_count(context, SKIPPED_WALKS, 1);
    } else if (miss->stage == UMSIM_HOST_WALK &&
               miss->queue_ps > umsim_parameter(context, BUSY_QUEUE)) {
        forward_to_owner(context, miss);
    }
}

const UmsimPolicy trans_fw_policy = {
    UMSIM_POLICY_HEADER,
    .name = "trans-fw",
    .summary =
        "Skips a walk that is sure to fault, and has the page's owner walk when the host is busy",
    .paper = "Li et al., HPCA 2023",
    .parameters =
        (const UmsimParameter[]){
            {"filter_latency", UMSIM_TIME, "1ns", 0, UINT64_C(1000000000000),
             "To learn that a page is not mapped"},
            {"busy_queue", UMSIM_TIME, "250ns", 0, UINT64_C(1000000000000),
             "With a longer wait at the host, the owner walks too"},
            {0},
        },
    .counters = (const char *const[]){"skipped_walks", "forwarded_walks", NULL},
    .translate = translate,
};

#include <umsim/policy.h>

enum { PERIOD, SAMPLE_EVERY, LEAST_RATE, MEMORY_USE, WRITE_SHARE, IMBALANCE, LOCALITY };
enum { REPLICATED, INTERLEAVED, MOVED };
enum { ONE = 1000000 };

typedef struct Block {
    struct Block *next_sampled;
    UmsimBlock *block;
    UmsimPages sampled, written;
} Block;

typedef struct {
    uint64_t start_ps, unsampled;
    double accesses, local, writes, served[UMSIM_NOWHERE];
    Block *sampled;
} Period;

typedef struct {
    bool replicates, interleaves, migrates;
} Verdict;

static double ratio(UmsimContext *context, unsigned parameter)
{
    return (double)umsim_parameter(context, parameter) / ONE;
}

static Verdict judge(UmsimContext *context, const Period *period)
{
    const UmsimMachine *machine = umsim_machine(context);
    double microseconds = (double)(umsim_now_ps(context) - period->start_ps) / 1e6;
    if (period->accesses < microseconds * (double)umsim_parameter(context, LEAST_RATE))
        return (Verdict){0};
    double sum = 0, squares = 0, free_share = 0, gpus = machine->gpu_count;
    UMSIM_FOR_EACH_PROCESSOR (gpu, machine->gpus) {
        sum += period->served[gpu];
        squares += period->served[gpu] * period->served[gpu];
        free_share += (double)umsim_frames_free(context, gpu) /
                      ((double)umsim_frame_capacity(context, gpu) + 1) / gpus;
    }
    double deviation_limit = ratio(context, IMBALANCE) * sum / gpus;
    return (Verdict){1 - free_share <= ratio(context, MEMORY_USE) &&
                         period->writes <= ratio(context, WRITE_SHARE) * period->accesses,
                     squares / gpus - sum / gpus * sum / gpus > deviation_limit * deviation_limit,
                     period->local < ratio(context, LOCALITY) * period->accesses};
}

/* A page leaves a busy GPU for the least busy one, while that evens the load. */
static void interleave(UmsimContext *context, Period *period, UmsimBlock *block, unsigned page,
                       double load)
{
    const UmsimMachine *machine = umsim_machine(context);
    UmsimProcessor home = umsim_closest_copy(context, block, page, UMSIM_GPU(0)),
                   idlest = UMSIM_GPU(0);
    UMSIM_FOR_EACH_PROCESSOR (gpu, machine->gpus)
        idlest = period->served[gpu] < period->served[idlest] ? gpu : idlest;
    if (home == UMSIM_NOWHERE || period->served[home] - load < period->served[idlest] + load)
        return;
    period->served[home] -= load;
    period->served[idlest] += load;
    umsim_act(context, UMSIM_MOVE, block, umsim_gpu_page(context, page), idlest);
    umsim_count(context, INTERLEAVED, 1);
}

static void treat_page(UmsimContext *context, Period *period, Verdict verdict, const Block *state,
                       unsigned page)
{
    umsim_charge_steps(context, 1);
    uint32_t *counts = umsim_page_counts(context, state->block, page);
    UmsimProcessors users = 0;
    double load = 0;
    UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_machine(context)->gpus) {
        users |= counts[gpu] ? UMSIM_ONLY(gpu) : 0;
        load += counts[gpu];
        counts[gpu] = 0;
    }
    bool is_shared = users & (users - 1);
    bool copies = is_shared && verdict.replicates && !umsim_pages_has(&state->written, page);
    if (is_shared && !copies && verdict.interleaves)
        interleave(context, period, state->block, page, load);
    if (is_shared ? !copies : !verdict.migrates)
        return;
    UMSIM_FOR_EACH_PROCESSOR (gpu, users & ~umsim_copies(state->block, page)) {
        umsim_act(context, copies ? UMSIM_DUPLICATE : UMSIM_MOVE, state->block,
                  umsim_gpu_page(context, page), gpu);
        umsim_count(context, copies ? REPLICATED : MOVED, 1);
    }
}

/* While the driver is still at the last period's wishes, no more are made. */
static void end_period(UmsimContext *context, Period *period)
{
    Verdict verdict = umsim_pending_actions(context) ? (Verdict){0} : judge(context, period);
    for (Block *state = period->sampled; state; state = state->next_sampled) {
        UMSIM_FOR_EACH_PAGE (page, &state->sampled)
            treat_page(context, period, verdict, state, page);
        state->sampled = (UmsimPages){0};
    }
    *period = (Period){.start_ps = umsim_now_ps(context)};
}

static void on_access(UmsimContext *context, const UmsimAccess *access)
{
    Period *period = umsim_state(context);
    uint64_t every = umsim_parameter(context, SAMPLE_EVERY);
    if (period->unsampled >= access->count) {
        period->unsampled -= access->count;
        return;
    }
    if (umsim_now_ps(context) - period->start_ps >= umsim_parameter(context, PERIOD))
        end_period(context, period);
    /* A random gap, so that sampling does not fall in step with a loop. */
    period->unsampled = umsim_random(context) % (2 * every - 1);
    umsim_charge_steps(context, 1);
    double weight = (double)(every > access->count ? every : access->count);
    period->accesses += weight;
    period->local += access->home == access->requester ? weight : 0;
    period->writes += access->writes ? weight : 0;
    period->served[access->home] += weight;
    Block *state = umsim_block_state(context, access->block);
    unsigned page = access->page & ~(umsim_machine(context)->pages_per_gpu_page - 1);
    if (!umsim_pages_any(state->sampled)) {
        state->block = access->block;
        state->next_sampled = period->sampled;
        period->sampled = state;
    }
    umsim_pages_add(&state->sampled, page);
    if (access->writes)
        umsim_pages_add(&state->written, page);
    umsim_page_counts(context, access->block, page)[access->requester] += (uint32_t)weight;
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    umsim_map_in_place(context, fault, fault->pages);
}

const UmsimPolicy carrefour_policy = {
    UMSIM_POLICY_HEADER,
    .name = "carrefour",
    .summary = "Samples accesses, and replicates, spreads or moves pages as the whole machine's "
               "traffic calls for",
    .paper = "Dashti et al., ASPLOS 2013",
    .parameters =
        (const UmsimParameter[]){
            {"period", UMSIM_TIME, "100us", 1000000, UINT64_C(1000000000000),
             "Between decisions; the paper's is a second"},
            {"sample_every", UMSIM_COUNT, "16", 1, 1000000, "Accesses per sample"},
            {"least_rate", UMSIM_COUNT, "50", 0, UINT32_MAX,
             "Accesses a microsecond, below which it does nothing"},
            {"memory_use", UMSIM_RATIO, "25%", 0, 1000000,
             "Replicates only up to this share of memory in use"},
            {"write_share", UMSIM_RATIO, "5%", 0, 1000000,
             "And up to this share of accesses writing"},
            {"imbalance", UMSIM_RATIO, "35%", 0, 100000000,
             "Spreads shared pages above this deviation of load over its mean"},
            {"locality", UMSIM_RATIO, "80%", 0, 1000000,
             "Moves private pages below this share of local accesses"},
            {0},
        },
    .counters = (const char *const[]){"replicated", "interleaved", "moved", NULL},
    .state_bytes = sizeof(Period),
    .block_state_bytes = sizeof(Block),
    .migrate = migrate,
    .on_access = on_access,
};

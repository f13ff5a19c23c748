#include <umsim/policy.h>

enum { SLACK, DISORDER };
enum { BLOCK_VICTIMS, TREE_VICTIMS, DELAYED_FAULTS };
enum { LEAST_STEPS = 8, MILLION = 1000000 };

/* An allocation's demand migrations in one launch. */
typedef struct {
    uint64_t launch;
    uint64_t highest_address, steps, backward_steps;
} Log;

typedef struct {
    UmsimContext *delayed, *tree_eviction, *block_lru;
    uint64_t launch;
    bool is_full, has_random, has_reuse;
} State;

static void start(UmsimContext *context)
{
    *(State *)umsim_state(context) =
        (State){.delayed = umsim_delegate(context, "delayed"),
                .tree_eviction = umsim_delegate(context, "tree-eviction"),
                .block_lru = umsim_delegate(context, "block-lru")};
}

static void on_launch(UmsimContext *context, const UmsimKernelEvent *event)
{
    ((State *)umsim_state(context))->launch = event->kernel->index;
}

/* The paper's mixed class, random in only some kernels, has the same remedy as its random one. */
static void log_fault(UmsimContext *context, State *state, const UmsimFault *fault)
{
    Log *log = umsim_allocation_state(context, fault->allocation);
    if (log->launch != state->launch)
        *log = (Log){.launch = state->launch};
    uint64_t address = fault->block_address +
                       umsim_pages_next(&fault->pages, 0) * umsim_machine(context)->page_bytes;
    log->steps++;
    log->backward_steps += address + umsim_parameter(context, SLACK) < log->highest_address;
    if (address > log->highest_address)
        log->highest_address = address;
    state->has_random |=
        log->steps >= LEAST_STEPS &&
        log->backward_steps * MILLION > log->steps * umsim_parameter(context, DISORDER);
    const UmsimPages *evicted = umsim_block_state(context, fault->block);
    state->has_reuse |= umsim_pages_any(umsim_pages_and(*evicted, fault->pages));
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    State *state = umsim_state(context);
    if (fault->requester == UMSIM_CPU || fault->cause != UMSIM_CAUSE_FAULT)
        return;
    umsim_charge_steps(context, 1);
    log_fault(context, state, fault);
    if (state->is_full && state->has_random) {
        umsim_count(context, DELAYED_FAULTS, 1);
        umsim_policy_of(state->delayed)->migrate(state->delayed, fault);
    }
}

static void on_move(UmsimContext *context, const UmsimMove *move)
{
    if (move->cause != UMSIM_CAUSE_EVICTION)
        return;
    UmsimPages *evicted = umsim_block_state(context, move->block);
    *evicted = umsim_pages_or(*evicted, move->pages);
    ((State *)umsim_state(context))->is_full = true;
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    const State *state = umsim_state(context);
    bool by_tree = state->has_random || state->has_reuse;
    UmsimContext *chosen = by_tree ? state->tree_eviction : state->block_lru;
    umsim_policy_of(chosen)->evict(chosen, eviction);
    umsim_count(context, by_tree ? TREE_VICTIMS : BLOCK_VICTIMS,
                eviction->victim != UMSIM_NO_FRAME);
}

const UmsimPolicy adaptive_policy = {
    UMSIM_POLICY_HEADER,
    .name = "adaptive",
    .summary = "Turns to tree eviction when data is reused, and also to delayed migration when "
               "faults are random",
    .paper = "Ganguly, Melhem and Yang, DATE 2021",
    .parameters =
        (const UmsimParameter[]){
            {"slack", UMSIM_BYTES, "4MiB", 0, UINT64_C(1) << 40,
             "How far below the highest so far a fault may be, and still count as ascending"},
            {"disorder", UMSIM_RATIO, "25%", 0, MILLION,
             "An allocation is random if more of a launch's faults are not ascending"},
            {0},
        },
    .counters = (const char *const[]){"block_victims", "tree_victims", "delayed_faults", NULL},
    .needs = UMSIM_NEEDS_HARDWARE,
    .state_bytes = sizeof(State),
    .allocation_state_bytes = sizeof(Log),
    .block_state_bytes = sizeof(UmsimPages), /* ever evicted */
    .start = start,
    .migrate = migrate,
    .evict = evict,
    .on_move = on_move,
    .on_launch = on_launch,
};

#include <umsim/policy.h>

enum { LOOKAHEAD, SHARE };
enum { PREDICTED_LAUNCHES, UNPREDICTED_LAUNCHES };
enum { TABLE_ROWS = 1 << 14, HISTORY = 4, MOST_LOOKAHEAD = 256, MILLION = 1000000 };

typedef struct Kernel Kernel;

/* A block that a kernel has faulted on. */
typedef struct Need {
    struct Need *next, *next_of_block;
    const Kernel *kernel;
    UmsimBlock *block;
    UmsimProcessor gpu;
    uint64_t position;
} Need;

struct Kernel {
    uint64_t key;
    Need *first, *last;
};

/* A launch and the ones before it, the latest first. */
typedef struct {
    Kernel *kernels[HISTORY];
} History;

/* The prefetcher runs ahead of the program along a chain of predicted launches. */
typedef struct {
    History history;
    const Need *latest; /* of its kernel, if it has begun */
    uint64_t launch, blocks_asked, blocks_used;
    struct {
        const Kernel *kernel;
        uint64_t blocks_before;
    } chain[MOST_LOOKAHEAD + 1]; /* by launch */
} Lookout;

typedef struct {
    UmsimContext *tree;
    History history;
    uint64_t launch;
    Lookout lookout;
    Kernel *kernels[TABLE_ROWS];
    struct {
        uint64_t key;
        Kernel *kernel;
    } successors[TABLE_ROWS];
} State;

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* Traces hold no arguments; where the first CTA starts in each allocation stands in for them. */
static Kernel *identify(UmsimContext *context, const UmsimKernel *launch)
{
    uint64_t key = launch->ctas;
    for (const char *letter = launch->name; *letter; letter++)
        key = mix(key, (uint64_t)*letter);
    for (const UmsimTouch *touch = umsim_cta_touches(context, launch->index, 0, 1); touch;
         touch = touch->next)
        key = mix(key, touch->scattered ? touch->allocation->address : touch->ranges->address);
    Kernel **row = &((State *)umsim_state(context))->kernels[key % TABLE_ROWS];
    if (!*row || (*row)->key != key) {
        *row = umsim_allocate(context, sizeof **row);
        (*row)->key = key;
    }
    return *row;
}

static uint64_t key_of(const History *history, int depth)
{
    uint64_t key = (uint64_t)depth;
    for (int i = 0; i < depth && history->kernels[i]; i++)
        key = mix(key, history->kernels[i]->key);
    return key;
}

static void push(History *history, Kernel *kernel)
{
    for (int i = HISTORY - 1; i > 0; i--)
        history->kernels[i] = history->kernels[i - 1];
    history->kernels[0] = kernel;
}

/* By the whole history if that has been seen, and otherwise by the latest kernel. */
static Kernel *predict(const State *state, const History *history)
{
    for (int depth = HISTORY; depth > 0; depth -= HISTORY - 1) {
        uint64_t key = key_of(history, depth);
        if (state->successors[key % TABLE_ROWS].key == key)
            return state->successors[key % TABLE_ROWS].kernel;
    }
    return NULL;
}

static void enter(Lookout *lookout)
{
    lookout->latest = NULL;
    lookout->chain[lookout->launch % (MOST_LOOKAHEAD + 1)].kernel = lookout->history.kernels[0];
    lookout->chain[lookout->launch % (MOST_LOOKAHEAD + 1)].blocks_before = lookout->blocks_asked;
}

/* Asking for a block that is already there renews it, which keeps it from eviction. */
static void run_ahead(UmsimContext *context, State *state)
{
    Lookout *lookout = &state->lookout;
    const UmsimMachine *machine = umsim_machine(context);
    uint64_t most_blocks = umsim_frame_capacity(context, UMSIM_GPU(0)) * machine->pages_per_frame /
                           machine->pages_per_block * umsim_parameter(context, SHARE) / MILLION;
    while (lookout->blocks_asked < lookout->blocks_used + most_blocks) {
        umsim_charge_steps(context, 1);
        const Need *need =
            lookout->latest ? lookout->latest->next : lookout->history.kernels[0]->first;
        if (need) {
            umsim_act(context, UMSIM_MOVE, need->block, umsim_paged(need->block), need->gpu);
            lookout->latest = need;
            lookout->blocks_asked++;
            continue;
        }
        Kernel *next = predict(state, &lookout->history);
        if (!next || lookout->launch - state->launch == umsim_parameter(context, LOOKAHEAD))
            return;
        push(&lookout->history, next);
        lookout->launch++;
        enter(lookout);
    }
}

static uint64_t blocks_before_this_launch(const State *state)
{
    return state->lookout.chain[state->launch % (MOST_LOOKAHEAD + 1)].blocks_before;
}

static void on_launch(UmsimContext *context, const UmsimKernelEvent *event)
{
    State *state = umsim_state(context);
    Lookout *lookout = &state->lookout;
    umsim_charge_steps(context, HISTORY);
    Kernel *kernel = identify(context, event->kernel);
    umsim_count(
        context,
        predict(state, &state->history) == kernel ? PREDICTED_LAUNCHES : UNPREDICTED_LAUNCHES, 1);
    for (int depth = HISTORY; depth > 0; depth -= HISTORY - 1) {
        uint64_t key = key_of(&state->history, depth);
        state->successors[key % TABLE_ROWS].key = key;
        state->successors[key % TABLE_ROWS].kernel = kernel;
    }
    push(&state->history, kernel);
    if (lookout->launch < ++state->launch ||
        lookout->chain[state->launch % (MOST_LOOKAHEAD + 1)].kernel != kernel) {
        lookout->history = state->history;
        lookout->launch = state->launch;
        enter(lookout);
    }
    lookout->blocks_used = blocks_before_this_launch(state);
    run_ahead(context, state);
}

/* Finds or adds the need, and leaves it first in its block's list. */
static Need *note_need(UmsimContext *context, Kernel *kernel, const UmsimFault *fault)
{
    Need **first = umsim_block_state(context, fault->block), **link = first;
    while (*link && ((*link)->kernel != kernel || (*link)->gpu != fault->requester))
        link = &(*link)->next_of_block;
    Need *need = *link;
    if (need) {
        *link = need->next_of_block;
    } else {
        need = umsim_allocate(context, sizeof *need);
        *need = (Need){NULL,
                       NULL,
                       kernel,
                       fault->block,
                       fault->requester,
                       kernel->last ? kernel->last->position + 1 : 0};
        *(kernel->last ? &kernel->last->next : &kernel->first) = need;
        kernel->last = need;
    }
    need->next_of_block = *first;
    return *first = need;
}

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    State *state = umsim_state(context);
    Lookout *lookout = &state->lookout;
    umsim_policy_of(state->tree)->prefetch(state->tree, fault);
    if (fault->requester == UMSIM_CPU || !state->launch)
        return;
    umsim_charge_steps(context, 1);
    const Need *need = note_need(context, state->history.kernels[0], fault);
    uint64_t used = blocks_before_this_launch(state) + need->position;
    if (lookout->launch == state->launch && used >= lookout->blocks_asked) {
        lookout->latest = need;
        lookout->blocks_asked = used + 1;
    }
    if (used > lookout->blocks_used && used < lookout->blocks_asked)
        lookout->blocks_used = used;
    run_ahead(context, state);
}

static void start(UmsimContext *context)
{
    ((State *)umsim_state(context))->tree = umsim_delegate(context, "nvidia-tree");
}

const UmsimPolicy deepum_policy = {
    UMSIM_POLICY_HEADER,
    .name = "deepum",
    .summary = "Learns which kernel comes next and which blocks each needs, and fetches them ahead",
    .paper = "Jung, Kim and Lee, ASPLOS 2023",
    .parameters =
        (const UmsimParameter[]){
            {"lookahead", UMSIM_COUNT, "32", 0, MOST_LOOKAHEAD, "Most launches predicted"},
            {"share", UMSIM_RATIO, "50%", 0, MILLION,
             "Of a GPU's memory, the most fetched ahead of its use"},
            {0},
        },
    .counters = (const char *const[]){"predicted_launches", "unpredicted_launches", NULL},
    .needs = UMSIM_NEEDS_COMPILER,
    .state_bytes = sizeof(State),
    .block_state_bytes = sizeof(Need *),
    .start = start,
    .prefetch = prefetch,
    .on_launch = on_launch,
};

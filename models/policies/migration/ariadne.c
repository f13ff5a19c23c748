/* A block's sharing degree is the number of uTLBs among its latest faults. It decides how much a
 * fault brings, how long the block stays, and whether the GPU goes on using it from the host once
 * it has been evicted. */
#include <stdlib.h>
#include <umsim/policy.h>

enum { DENSE_DEGREE, SPARSE_DEGREE, DEGREE_WEIGHT, PIN_TIME, RETENTION, EVICTS_AHEAD };
enum { WHOLE_BLOCKS, PINS, REFAULTS };

enum {
    HISTORY = 16,           /* faults, for a block's degree */
    MEAN_WINDOW = 100,      /* blocks serviced, for a GPU's mean degree */
    PIN_TIME_BLOCKS = 2000, /* in a larger working set, pins last longer in proportion */
    REPEATED_PIN_FACTOR = 5,
    OVERLOAD_PERCENT = 110,
    MILLION = 1000000,
};

/* What one GPU knows of one block. */
typedef struct {
    uint16_t utlbs[HISTORY];
    uint64_t faults;
    unsigned degree;
    bool was_evicted, came_back, was_pinned;
    /* Both are zero when they do not apply. A retained block is off the GPU, but in its working
     * set. */
    uint64_t pinned_until_ps, retained_until_ps;
} Use;

typedef struct {
    uint8_t degrees[MEAN_WINDOW];
    uint64_t services, degree_sum;
    uint64_t retained_blocks;
} Gpu;

typedef struct {
    uint64_t page_address;
    unsigned position, utlb;
} Entry;

typedef struct {
    UmsimContext *migration, *tree;
    Entry *entries; /* a batch's, for sorting */
    unsigned entry_room;
    Gpu gpus[UMSIM_NOWHERE];
} State;

static Gpu *gpu_of(UmsimContext *context, UmsimProcessor gpu)
{
    return &((State *)umsim_state(context))->gpus[gpu];
}

static Use *use_of(UmsimContext *context, UmsimBlock *block, UmsimProcessor gpu)
{
    Use **uses = umsim_block_state(context, block);
    if (!*uses)
        *uses = umsim_allocate(context, umsim_machine(context)->gpu_count * sizeof(Use));
    return &(*uses)[gpu - UMSIM_GPU(0)];
}

static void start(UmsimContext *context)
{
    State *state = umsim_state(context);
    state->migration = umsim_delegate_role(context, "migration", "nvidia-migration");
    state->tree = umsim_delegate_role(context, "prefetch", "nvidia-tree");
}

/* ---- The sharing degree ---- */

static int compare_entries(const void *first, const void *second)
{
    const Entry *a = first, *b = second;
    if (a->page_address != b->page_address)
        return a->page_address < b->page_address ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

static void update_degree(Gpu *gpu, Use *use)
{
    use->degree = 0;
    for (unsigned i = 0; i < HISTORY && i < use->faults; i++) {
        unsigned first = 0;
        while (use->utlbs[first] != use->utlbs[i])
            first++;
        use->degree += first == i;
    }
    uint8_t *oldest = &gpu->degrees[gpu->services++ % MEAN_WINDOW];
    gpu->degree_sum = gpu->degree_sum - *oldest + use->degree;
    *oldest = (uint8_t)use->degree;
}

/* The driver takes a batch in address order, and only one fault for each page. */
static void on_batch(UmsimContext *context, const UmsimBatch *batch)
{
    State *state = umsim_state(context);
    uint64_t page_bytes = umsim_machine(context)->page_bytes;
    if (batch->faults > state->entry_room) {
        state->entry_room = 2 * batch->faults;
        state->entries = umsim_allocate(context, state->entry_room * sizeof(Entry));
    }
    Entry *entries = state->entries;
    for (unsigned i = 0; i < batch->faults; i++) {
        UmsimFaultEntry entry = umsim_batch_entry(batch, i);
        entries[i] = (Entry){entry.address / page_bytes * page_bytes, i, entry.utlb};
    }
    if (batch->faults)
        qsort(entries, batch->faults, sizeof(Entry), compare_entries);
    for (unsigned i = 0; i < batch->faults;) {
        UmsimBlock *block = umsim_block_at(context, entries[i].page_address);
        uint64_t end_address = umsim_block_address(block) + UMSIM_BLOCK_BYTES;
        Use *use = use_of(context, block, batch->gpu);
        for (; i < batch->faults && entries[i].page_address < end_address; i++)
            if (!i || entries[i].page_address != entries[i - 1].page_address)
                use->utlbs[use->faults++ % HISTORY] = (uint16_t)entries[i].utlb;
        update_degree(gpu_of(context, batch->gpu), use);
    }
    umsim_charge_steps(context, batch->blocks);
}

static bool is_sparse(UmsimContext *context, const Gpu *gpu)
{
    uint64_t samples = gpu->services < MEAN_WINDOW ? gpu->services : MEAN_WINDOW;
    return gpu->degree_sum * MILLION < samples * umsim_parameter(context, SPARSE_DEGREE);
}

/* ---- Zero-copy ---- */

static uint64_t resident_blocks(UmsimContext *context, UmsimProcessor gpu)
{
    const UmsimMachine *machine = umsim_machine(context);
    uint64_t frames = umsim_frame_capacity(context, gpu) - umsim_frames_free(context, gpu);
    return frames * machine->pages_per_frame / machine->pages_per_block;
}

static void stop_retaining(Gpu *gpu, Use *use)
{
    gpu->retained_blocks -= use->retained_until_ps != 0;
    use->retained_until_ps = 0;
}

static void pin(UmsimContext *context, UmsimBlock *block, UmsimProcessor processor)
{
    Gpu *gpu = gpu_of(context, processor);
    Use *use = use_of(context, block, processor);
    gpu->retained_blocks += !use->retained_until_ps;
    uint64_t working_blocks = resident_blocks(context, processor) + gpu->retained_blocks;
    uint64_t pin_ps = umsim_parameter(context, PIN_TIME);
    if (working_blocks > PIN_TIME_BLOCKS)
        pin_ps = pin_ps / PIN_TIME_BLOCKS * working_blocks;
    pin_ps *= use->was_pinned ? REPEATED_PIN_FACTOR : 1;
    uint64_t retention_ps = umsim_parameter(context, RETENTION);
    retention_ps = retention_ps > pin_ps ? retention_ps : pin_ps;
    use->was_pinned = true;
    use->pinned_until_ps = umsim_now_ps(context) + pin_ps;
    use->retained_until_ps = umsim_now_ps(context) + retention_ps;
    umsim_set_timer(context, pin_ps, umsim_block_address(block) + processor);
    umsim_set_timer(context, retention_ps, umsim_block_address(block) + processor);
    umsim_count(context, PINS, 1);
}

/* When a pin ends the mapping goes, so that a fault shows whether the block is still in use. */
static void on_timer(UmsimContext *context, uint64_t tag)
{
    UmsimBlock *block = umsim_block_at(context, tag);
    UmsimProcessor gpu = (UmsimProcessor)(tag % UMSIM_BLOCK_BYTES);
    Use *use = use_of(context, block, gpu);
    if (use->pinned_until_ps && use->pinned_until_ps <= umsim_now_ps(context)) {
        use->pinned_until_ps = 0;
        umsim_act(context, UMSIM_UNMAP_REMOTE, block, umsim_resident(block, UMSIM_CPU), gpu);
    }
    if (use->retained_until_ps <= umsim_now_ps(context))
        stop_retaining(gpu_of(context, gpu), use);
}

/* A victim is likely to be needed again if it has been before, if accesses are sparse, or if the
 * working set is well over the memory. */
static void on_move(UmsimContext *context, const UmsimMove *move)
{
    if (move->cause != UMSIM_CAUSE_EVICTION || move->to != UMSIM_CPU || move->from == UMSIM_NOWHERE)
        return;
    const Gpu *gpu = gpu_of(context, move->from);
    Use *use = use_of(context, move->block, move->from);
    uint64_t resident = resident_blocks(context, move->from);
    bool is_overloaded = (resident + gpu->retained_blocks) * 100 > resident * OVERLOAD_PERCENT;
    use->was_evicted = true;
    if (!use->pinned_until_ps && umsim_parameter(context, PIN_TIME) &&
        (use->came_back || is_overloaded || is_sparse(context, gpu)))
        pin(context, move->block, move->from);
    if (use->pinned_until_ps)
        umsim_act(context, UMSIM_MAP, move->block, umsim_paged(move->block), move->from);
}

static void migrate(UmsimContext *context, UmsimFault *fault)
{
    State *state = umsim_state(context);
    umsim_policy_of(state->migration)->migrate(state->migration, fault);
    if (fault->requester == UMSIM_CPU)
        return;
    Use *use = use_of(context, fault->block, fault->requester);
    if (use->pinned_until_ps) {
        umsim_map_in_place(context, fault, umsim_resident(fault->block, UMSIM_CPU));
        return;
    }
    umsim_count(context, REFAULTS, use->was_evicted);
    use->came_back |= use->was_evicted;
    use->was_evicted = false;
    stop_retaining(gpu_of(context, fault->requester), use);
}

/* ---- Prefetch and eviction ---- */

static void prefetch(UmsimContext *context, UmsimFault *fault)
{
    State *state = umsim_state(context);
    UmsimProcessor gpu = fault->requester;
    umsim_policy_of(state->tree)->prefetch(state->tree, fault);
    if (gpu == UMSIM_CPU || fault->common_destination != gpu)
        return;
    const Use *use = use_of(context, fault->block, gpu);
    /* Eviction keeps one frame free, so it takes two to show that there is room. */
    bool has_room = umsim_frames_free(context, gpu) > 1;
    if (use->pinned_until_ps ||
        (!has_room && use->degree <= umsim_parameter(context, DENSE_DEGREE)))
        return;
    /* The design knows only one GPU, so what others hold is left to the tree. */
    UmsimPages whole = umsim_pages_range(fault->first_page, fault->end_page);
    UMSIM_FOR_EACH_PROCESSOR (other, umsim_machine(context)->gpus & ~UMSIM_ONLY(gpu))
        whole = umsim_pages_without(whole, umsim_resident(fault->block, other));
    fault->prefetch = umsim_pages_or(fault->prefetch, whole);
    umsim_count(context, WHOLE_BLOCKS, 1);
}

static void on_frame(UmsimContext *context, const UmsimFrameEvent *event)
{
    if (event->change == UMSIM_FRAME_EMPTIED)
        return;
    uint64_t degree = use_of(context, event->block, event->gpu)->degree;
    umsim_rank_frame(context, event->gpu, event->frame, 0,
                     umsim_now_ps(context) +
                         umsim_parameter(context, DEGREE_WEIGHT) * degree / HISTORY);
    if (event->change == UMSIM_FRAME_FILLED && umsim_parameter(context, EVICTS_AHEAD) &&
        !umsim_frames_free(context, event->gpu) && umsim_frame_capacity(context, event->gpu) > 1)
        umsim_make_room(context, event->gpu, 1);
}

static void evict(UmsimContext *context, UmsimEviction *eviction)
{
    eviction->victim = umsim_lowest_frame(context, eviction->gpu, 0, NULL);
    eviction->also = umsim_pages_range(0, UMSIM_MOST_PAGES);
}

#define MINUTE_PS UINT64_C(60000000000000)

const UmsimPolicy ariadne_policy = {
    UMSIM_POLICY_HEADER,
    .name = "ariadne",
    .summary = "Fetches and keeps blocks by how many uTLBs fault on them, and maps victims that "
               "are still in use from the host for a while",
    .paper = "Shin, Bang, Park and Kim, HPCA 2026",
    .parameters =
        (const UmsimParameter[]){
            {"dense_degree", UMSIM_COUNT, "3", 0, HISTORY,
             "Above this sharing degree, a fault brings its whole block even to a full GPU"},
            {"sparse_degree", UMSIM_RATIO, "3", 0, (uint64_t)HISTORY *MILLION,
             "Below this mean sharing degree, every victim is mapped from the host"},
            {"degree_weight", UMSIM_TIME, "100us", 0, MINUTE_PS,
             "How much younger a block of the highest degree seems to eviction"},
            {"pin_time", UMSIM_TIME, "100ms", 0, MINUTE_PS,
             "How long a victim is first mapped from the host; 0 maps none"},
            {"retention", UMSIM_TIME, "500ms", 0, MINUTE_PS,
             "How long such a victim counts towards the working set"},
            {"evicts_ahead", UMSIM_SWITCH, "on", 0, 1, "A background thread keeps one frame free"},
            {0},
        },
    .counters = (const char *const[]){"whole_blocks", "pins", "refaults", NULL},
    .state_bytes = sizeof(State),
    .block_state_bytes = sizeof(Use *),
    .start = start,
    .migrate = migrate,
    .prefetch = prefetch,
    .evict = evict,
    .on_frame = on_frame,
    .on_move = on_move,
    .on_timer = on_timer,
    .on_batch = on_batch,
};

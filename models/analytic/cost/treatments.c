#include "models/analytic/cost/treatments.h"

#include "models/analytic/cost/driver_prices.h"

/* A visit is one launch's use of one block. */
typedef struct {
    double rent_ns, visits, users, blocks, bytes, taken_back_bytes;
    uint32_t gpus;
} Sums;

struct Treatments {
    GArray *sums;
    GArray *owners; /* for each block, 1 + the allocation that was last counted in it */
};

Treatments *treatments_new(size_t allocation_count)
{
    Treatments *treatments = g_new(Treatments, 1);
    *treatments = (Treatments){g_array_new(FALSE, TRUE, sizeof(Sums)),
                               g_array_new(FALSE, TRUE, sizeof(uint32_t))};
    g_array_set_size(treatments->sums, (guint)allocation_count);
    return treatments;
}

void treatments_free(Treatments *treatments)
{
    g_array_unref(treatments->sums);
    g_array_unref(treatments->owners);
    g_free(treatments);
}

static void add_visit(Treatments *treatments, Sums *sums, const BlockUse *use, double rent_ns)
{
    if (use->block >= treatments->owners->len)
        g_array_set_size(treatments->owners, use->block + 1);
    uint32_t *owner = &g_array_index(treatments->owners, uint32_t, use->block);
    if (*owner != use->allocation + 1) {
        sums->blocks++;
        sums->bytes += use->extent_bytes;
    }
    *owner = use->allocation + 1;
    sums->rent_ns += rent_ns;
    sums->visits++;
    sums->users += __builtin_popcount(use->gpus);
    sums->gpus |= use->gpus;
}

void treatments_add(Treatments *treatments, const Phase *phase)
{
    for (const BlockUse *use = phase->blocks; use < phase->blocks + phase->block_count; use++) {
        if (use->allocation >= treatments->sums->len || !phase->is_in_job)
            continue;
        Sums *sums = &g_array_index(treatments->sums, Sums, use->allocation);
        if (phase->kind == PHASE_LAUNCH)
            add_visit(treatments, sums, use, phase->remote_ns * use->link_share * phase->gpu_count);
        else if (phase->kind == PHASE_CPU)
            sums->taken_back_bytes += use->crossing_bytes;
    }
}

static int compare_dearest_first(const void *a, const void *b)
{
    const Sums *left = *(const Sums *const *)a, *right = *(const Sums *const *)b;
    double difference = right->rent_ns / right->blocks - left->rent_ns / left->blocks;
    return (difference > 0) - (difference < 0);
}

/* Pages that a GPU touches first are not copied, so they add nothing to `fill`. */
static AllocationUse use_of(const Sums *sums, const AccessProfile *profile, size_t index,
                            double room_blocks)
{
    const AllocationPattern *allocation = profile->allocations->pdata[index];
    double bytes = MAX(sums->bytes, MIN(sums->taken_back_bytes, sums->blocks * UMSIM_BLOCK_BYTES));
    return (AllocationUse){.blocks = sums->blocks,
                           .room_blocks = room_blocks,
                           .fill = bytes / (sums->blocks * UMSIM_BLOCK_BYTES),
                           .visit_ns = sums->rent_ns / sums->visits,
                           .visits = sums->visits / sums->blocks,
                           .cpu_turns = sums->taken_back_bytes / MAX(1, bytes),
                           .users = sums->users / sums->visits,
                           .gpus = (unsigned)__builtin_popcount(sums->gpus),
                           .is_written = allocation->pages[PAGE_WRITTEN] > 0,
                           .can_stream = allocation_is_in_order(profile, index) && sums->bytes > 0};
}

json_t *treatments_json(const Treatments *treatments, const AnalyticTarget *target,
                        const AccessProfile *profile)
{
    Sums *all = (Sums *)(void *)treatments->sums->data;
    json_t *names = json_array();
    g_autoptr(GPtrArray) used = g_ptr_array_new();
    for (guint i = 0; i < treatments->sums->len; i++) {
        json_array_append_new(names, json_null());
        if (all[i].visits > 0)
            g_ptr_array_add(used, &all[i]);
    }
    g_ptr_array_sort(used, compare_dearest_first);
    MachineCosts costs = machine_costs(target);
    uint64_t frames = target->hardware->gpu.memory_bytes / UMSIM_BLOCK_BYTES * target->gpus;
    double room_blocks = (double)frames;
    for (guint i = 0; i < used->len; i++) {
        const Sums *sums = used->pdata[i];
        AllocationUse use = use_of(sums, profile, (size_t)(sums - all), room_blocks);
        BlockPrices prices = block_prices(&costs, use.gpus);
        Strategy strategy = strategy_choose(&use, &prices);
        if (strategy != STRATEGY_MAP)
            room_blocks -=
                MIN(room_blocks, use.blocks * (strategy == STRATEGY_DUPLICATE ? use.users : 1));
        json_array_set_new(names, (size_t)(sums - all), json_string(strategy_names[strategy]));
    }
    return names;
}

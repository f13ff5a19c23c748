#include "models/analytic/cost/cost_model.h"

#include "models/analytic/cost/accord_model.h"
#include "models/analytic/cost/treatments.h"

#include <math.h>

/* NVIDIA's tree prefetcher fills a block in this many steps: 64, 64, 128, 256, 512 and 1024 KiB. */
#define TREE_STEPS 6.0
#define PAGE_BYTES 4096.0
#define BLOCK_BYTES ((double)UMSIM_BLOCK_BYTES)

/* Sums over a program's phases. */
typedef struct {
    AccordModel accord;
    Treatments *treatments;
    const AccessProfile *profile;
    double contested_uses; /* by a further GPU in one launch, of a block with shared pages */
    double local_ns, peer_ns, remote_ns;
    double fetched_bytes, created_bytes, fetched_blocks; /* by GPUs: from the CPU, or new */
    double cpu_created_bytes, cpu_fetched_bytes;         /* within the job */
    double freed_cpu_bytes, freed_blocks;
} Totals;

static bool has_shared_pages(const AccessProfile *profile, uint32_t allocation)
{
    return allocation < profile->allocations->len &&
           ((const AllocationPattern *)profile->allocations->pdata[allocation])->pages[PAGE_SHARED];
}

static void add_phase(void *user, const Phase *phase)
{
    Totals *totals = user;
    accord_model_add(&totals->accord, phase);
    treatments_add(totals->treatments, phase);
    if (!phase->is_in_job)
        return;
    totals->local_ns += phase->local_ns;
    totals->peer_ns += phase->peer_ns;
    totals->remote_ns += phase->remote_ns;
    for (const BlockUse *use = phase->blocks; use < phase->blocks + phase->block_count; use++)
        if (phase->kind == PHASE_LAUNCH) {
            totals->fetched_bytes += use->crossing_bytes;
            totals->created_bytes += use->new_bytes;
            if (has_shared_pages(totals->profile, use->allocation))
                totals->contested_uses += __builtin_popcount(use->gpus) - 1;
            totals->fetched_blocks += use->crossing_bytes + use->new_bytes > 0;
        } else if (phase->kind == PHASE_CPU) {
            totals->cpu_fetched_bytes += use->crossing_bytes;
            totals->cpu_created_bytes += use->new_bytes;
        } else {
            totals->freed_cpu_bytes += use->bytes - use->crossing_bytes;
            totals->freed_blocks += use->crossing_bytes > 0;
        }
}

typedef struct {
    const AnalyticTarget *target;
    const AccessProfile *profile;
    const Totals *totals;
    DriverPrices prices;
} Inputs;

/* Misses for want of room, under LRU. */
static double capacity_misses(const Inputs *in, Granule granule)
{
    const PatternCounts *counts = &in->profile->counts;
    return (double)(counts->misses[granule] - counts->reuse[granule].first_touches);
}

/* The CPU's faults within the job, each of which brings this many bytes; and the frees. */
static double cpu_side_ns(const Inputs *in, double bytes_per_fault)
{
    const DriverPrices *prices = &in->prices;
    const Totals *totals = in->totals;
    double fault_ns = prices->cpu_fault_ns / bytes_per_fault + prices->cpu_map_ns;
    return totals->cpu_created_bytes *
               (fault_ns + prices->host_allocate_ns + prices->host_zero_ns) +
           totals->cpu_fetched_bytes *
               (fault_ns + prices->gpu_unmap_ns / bytes_per_fault + prices->copy_ns) +
           totals->freed_cpu_bytes * prices->cpu_unmap_ns +
           totals->freed_blocks * prices->gpu_unmap_ns;
}

/* A batch is full of duplicates where warps want whole lines of the same pages. */
static double page_fault_ns(const Inputs *in)
{
    const PatternCounts *counts = &in->profile->counts;
    double duplicates = CLAMP(share_of(counts->requests, counts->visits), 1,
                              (double)in->target->hardware->faults.per_page);
    double pages = MAX(1, MIN((double)in->target->driver->batch_faults / duplicates,
                              share_of(counts->visits, in->profile->rounds)));
    double blocks = MIN(pages, MAX(1, share_of(counts->block_visits, in->profile->rounds)));
    return (in->prices.batch_ns + blocks * in->prices.block_op_ns) / pages;
}

static double host_page_bytes(const Inputs *in)
{
    return (double)in->target->hardware->host.page_bytes;
}

/* Bringing each page to a GPU for the first time, a fault at a time. */
static double cold_pages_ns(const Inputs *in)
{
    const Totals *totals = in->totals;
    return ((totals->fetched_bytes + totals->created_bytes) / host_page_bytes(in) *
                page_fault_ns(in) +
            totals->fetched_bytes * (in->prices.copy_ns + in->prices.cpu_unmap_ns)) /
               in->target->gpus +
           cpu_side_ns(in, host_page_bytes(in));
}

static double evicted_pages_ns(const Inputs *in)
{
    return capacity_misses(in, GRANULE_PAGE) *
           (page_fault_ns(in) + 2 * PAGE_BYTES * in->prices.copy_ns) / in->target->gpus;
}

static double peer_pages_ns(const Inputs *in, double pages)
{
    return pages * (page_fault_ns(in) + PAGE_BYTES * in->prices.peer_copy_ns) / in->target->gpus;
}

static double zero_copy_ns(const Inputs *in)
{
    return in->totals->remote_ns;
}

static double accord_ns(const Inputs *in)
{
    return in->totals->accord.time_ns;
}

static double on_touch_ns(const Inputs *in)
{
    return in->totals->local_ns + cold_pages_ns(in) + evicted_pages_ns(in) +
           peer_pages_ns(in, (double)in->profile->counts.handovers);
}

static double duplication_ns(const Inputs *in)
{
    return in->totals->local_ns + cold_pages_ns(in) + evicted_pages_ns(in) +
           peer_pages_ns(in, (double)in->profile->counts.copy_fetches);
}

/* Each further GPU faults once on a shared page, to map it. What does not fit stays on the host. */
static double first_touch_ns(const Inputs *in)
{
    const Totals *totals = in->totals;
    double pages = 0, page_uses = (double)in->profile->counts.reuse[GRANULE_PAGE].first_touches;
    for (guint i = 0; i < in->profile->allocations->len; i++)
        pages +=
            (double)((AllocationPattern *)in->profile->allocations->pdata[i])->pages[PAGE_TOUCHED];
    double room_bytes = (double)in->profile->gpu_memory_bytes * in->target->gpus;
    double on_host = pages > 0 ? MAX(0, 1 - room_bytes / (pages * PAGE_BYTES)) : 0;
    return (1 - on_host) * totals->peer_ns + on_host * totals->remote_ns + cold_pages_ns(in) +
           MAX(0, page_uses - pages) * page_fault_ns(in) / in->target->gpus;
}

/* The prefetcher brings a GPU at least 64 KiB, so scattered accesses steal pages that their GPUs do
 * not share. Thrashing control pins a page that keeps moving; how soon, and what a theft costs in
 * moves of a page, are empirical fits. */
static double driver_handovers(const Inputs *in)
{
    const double moves_before_pin = 16, moves_per_theft = 2.5, leaves_per_block = 32;
    double handovers = 0;
    for (guint i = 0; i < in->profile->allocations->len; i++) {
        const AllocationPattern *allocation = in->profile->allocations->pdata[i];
        const PatternCounts *counts = &allocation->counts;
        double leaf_uses = (double)counts->reuse[GRANULE_LEAF].first_touches;
        double moves = MIN((double)counts->handovers,
                           moves_before_pin * (double)allocation->pages[PAGE_SHARED]);
        if (!allocation_is_in_order(in->profile, i))
            moves = MAX(moves, moves_per_theft *
                                   MIN((double)counts->visits,
                                       moves_before_pin * (double)allocation->pages[PAGE_TOUCHED]) *
                                   (1 - leaves_per_block * (double)allocation->blocks / leaf_uses));
        handovers += moves;
    }
    return handovers;
}

/* A block that is evicted after a few visits has had only two of the prefetcher's steps. */
static double refetches_ns(const Inputs *in, double step_ns)
{
    const DriverPrices *prices = &in->prices;
    double misses = capacity_misses(in, GRANULE_BLOCK);
    double filled =
        MIN(1, (double)in->profile->counts.visits / MAX(1, misses) * PAGE_BYTES / BLOCK_BYTES);
    double bytes = 256.0 * KIB + filled * (BLOCK_BYTES - 256.0 * KIB);
    return misses * ((2 + filled * (TREE_STEPS - 2)) * step_ns + prices->evict_ns +
                     bytes * (2 * prices->copy_ns + prices->fault_work_ns + prices->evict_work_ns));
}

/* With access counters, an evicted block is mapped, and comes back only when a counter is full. */
static double counted_refetches_ns(const Inputs *in)
{
    const PatternCounts *counts = &in->profile->counts;
    double misses = capacity_misses(in, GRANULE_BLOCK);
    double on_host = MAX(1.0 / 3, misses / MAX(1, (double)counts->visits));
    double notifications =
        on_host * (double)counts->requests / (double)in->target->hardware->counters.threshold;
    MachineCosts costs = machine_costs(in->target);
    BlockPrices prices = block_prices(&costs, in->target->gpus);
    return MIN(misses, notifications) * (prices.fetch_ns + prices.evict_ns);
}

/* The blocks that warps are in at once share the batches of the prefetcher's steps. */
static double nvidia_uvm_ns(const Inputs *in)
{
    const DriverPrices *prices = &in->prices;
    const Totals *totals = in->totals;
    double at_once = MAX(1, share_of(in->profile->counts.block_visits, in->profile->rounds));
    /* Blocks that fault together share batches, but not fully. The root is an empirical fit. */
    double step_ns = prices->batch_ns / sqrt(at_once) + prices->block_op_ns;
    double work_ns = totals->fetched_blocks * (TREE_STEPS * step_ns + prices->set_up_ns) +
                     totals->fetched_bytes * (prices->copy_ns + prices->cpu_unmap_ns) +
                     (totals->fetched_bytes + totals->created_bytes) * prices->fault_work_ns +
                     (in->target->hardware->counters.enabled ? counted_refetches_ns(in)
                                                             : refetches_ns(in, step_ns));
    /* Around a page that two GPUs use, each one's prefetcher takes the other's pages too. */
    double contest_ns = totals->contested_uses * TREE_STEPS *
                        (prices->batch_ns + prices->block_op_ns + prices->gpu_unmap_ns) /
                        in->target->gpus;
    return totals->local_ns + work_ns / in->target->gpus +
           MAX(contest_ns, peer_pages_ns(in, driver_handovers(in))) +
           cpu_side_ns(in, BLOCK_BYTES / TREE_STEPS);
}

typedef struct {
    const char *preset;
    double (*predict_ns)(const Inputs *in);
    bool needs_counters;
} RankedPolicy;

static const RankedPolicy ranked_policies[] = {
    {"nvidia-uvm", nvidia_uvm_ns, false},   {"zero-copy", zero_copy_ns, false},
    {"first-touch", first_touch_ns, false}, {"on-touch", on_touch_ns, false},
    {"duplication", duplication_ns, false}, {"accord", accord_ns, true},
};

/* After any of the same time, so that ties keep the order of the table. */
static void insert_in_order(json_t *ranking, const char *preset, double time_ns)
{
    json_int_t whole_ns = (json_int_t)MIN(round(time_ns), 0x1p62);
    size_t place = 0;
    while (place < json_array_size(ranking) &&
           json_integer_value(
               json_object_get(json_array_get(ranking, place), "predicted_time_ns")) <= whole_ns)
        place++;
    json_array_insert_new(ranking, place,
                          json_pack("{s:s, s:I}", "policy", preset, "predicted_time_ns", whole_ns));
}

static void put_treatments(json_t *allocations, const Treatments *treatments, const Inputs *in)
{
    g_autoptr(json_t) names = treatments_json(treatments, in->target, in->profile);
    for (size_t i = 0; i < json_array_size(names); i++)
        json_object_set(json_array_get(allocations, i), "treatment", json_array_get(names, i));
}

bool cost_model_add(json_t *analysis, const Trace *trace, const AnalyticTarget *target,
                    const AccessProfile *profile, GError **error)
{
    g_autoptr(Treatments) treatments = treatments_new(profile->allocations->len);
    Totals totals = {
        .accord = accord_model_new(target, profile), .treatments = treatments, .profile = profile};
    Inputs inputs = {target, profile, &totals, driver_prices(target)};
    bool is_read = phases_visit(trace, target, add_phase, &totals, error);
    json_t *ranking = json_array();
    for (size_t i = 0; is_read && i < G_N_ELEMENTS(ranked_policies); i++)
        if (!ranked_policies[i].needs_counters || target->hardware->counters.available)
            insert_in_order(ranking, ranked_policies[i].preset,
                            ranked_policies[i].predict_ns(&inputs));
    json_object_set_new(analysis, "ranking", ranking);
    put_treatments(json_object_get(analysis, "allocations"), treatments, &inputs);
    accord_model_clear(&totals.accord);
    return is_read;
}

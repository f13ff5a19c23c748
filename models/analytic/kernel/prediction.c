#include "models/analytic/kernel/prediction.h"

#include "models/analytic/kernel/bsp.h"
#include "models/analytic/kernel/multiplicity.h"
#include "models/analytic/kernel/stencil_models.h"
#include "models/analytic/kernel/stencil_shape.h"

#include <math.h>

/* The cores of an SM only scale lambda. A kernel is taken to need half of the registers. */
enum { PREDICTION_SCHEMA = 1, CORES_PER_SM = 128, SPARE_BYTES_PER_REGISTER = 2 };

/* Sums over the launches of one name. */
typedef struct {
    const char *name, *lambda_source;
    const KernelBody *first_body;
    double lambda, launches, supersteps, measured_ns;
    double bsp_ns, multiplicity_ns, link_ns, latency_bound_ns, global_ns, shared_ns, compute_ns;
    double cycles, slowest_cycles, gpu_ns, barrier_ns;
    double accesses, stores, stored_bytes, l2_bytes, waits, resident_warps;
    double shared_accesses, shared_transactions;
} KernelPrediction;

typedef struct {
    const AnalyticTarget *target;
    const PredictionOptions *options;
    GPtrArray *kernels;
    GHashTable *by_name;
} Predictor;

static double cycles_of(const MachineConfig *hardware, const Launch *launch,
                        const GpuCounts *counts)
{
    double compute = launch->instructions
                         ? counts->share_of_launch * (double)launch->instructions
                         : counts->compute_ns * (double)hardware->gpu.clock_hz / 1e9;
    BspWork work = {compute, counts->share_of_launch * (double)launch->shared_accesses,
                    counts->accesses[LEVEL_L1], counts->accesses[LEVEL_L2],
                    counts->accesses[LEVEL_MEMORY]};
    return WARP_LANES * bsp_cycles(&work);
}

static double cycles_per_ns(uint64_t sms, uint64_t clock_hz)
{
    return (double)(sms * CORES_PER_SM) * (double)clock_hz / 1e9;
}

/* One constant for all of a kernel's launches, so that their times add up to those measured. */
static void fit_lambda(const Predictor *predictor, KernelPrediction *kernel)
{
    const AnalyticTarget *target = predictor->target;
    double rate = cycles_per_ns(target->hardware->gpu.sms, target->hardware->gpu.clock_hz);
    double work_ns = kernel->measured_ns - kernel->barrier_ns;
    if (predictor->options->lambda > 0) {
        kernel->lambda = predictor->options->lambda;
        kernel->lambda_source = "given";
    } else if (work_ns > 0) {
        kernel->lambda = kernel->cycles /
                         cycles_per_ns(target->capturing_sms, target->capturing_clock_hz) / work_ns;
        kernel->lambda_source = "measured";
    } else {
        kernel->lambda = kernel->gpu_ns > 0 ? kernel->cycles / rate / kernel->gpu_ns : 0;
        kernel->lambda_source = "multiplicity";
    }
    kernel->bsp_ns = kernel->link_ns + kernel->barrier_ns +
                     (kernel->lambda > 0 ? kernel->slowest_cycles / rate / kernel->lambda : 0);
}

/* Between GPUs that have no link, data goes through the host. */
static double busiest_link_ns(const AnalyticTarget *target, const GpuCounts *gpus)
{
    double longest_ns = 0;
    for (unsigned gpu = 0; target->gpus > 1 && gpu < target->gpus; gpu++)
        longest_ns =
            MAX(longest_ns, ns_of_transfer(MAX(gpus[gpu].link_bytes[0], gpus[gpu].link_bytes[1]),
                                           target_peer_route(target, gpu)->bandwidth));
    return longest_ns;
}

static void add_superstep(const AnalyticTarget *target, KernelPrediction *kernel,
                          const Launch *launch, const GpuCounts *gpus, double barrier_ns)
{
    MultiplicityTime slowest = {0};
    double cycles = 0, link_ns = busiest_link_ns(target, gpus), stores = kernel->stores;
    for (const GpuCounts *counts = gpus; counts < gpus + target->gpus; counts++) {
        MultiplicityTime time = multiplicity_time(target->hardware, launch, counts);
        slowest = multiplicity_total_ns(&time) > multiplicity_total_ns(&slowest) ? time : slowest;
        cycles = MAX(cycles, cycles_of(target->hardware, launch, counts));
        kernel->cycles += cycles_of(target->hardware, launch, counts);
        kernel->gpu_ns += multiplicity_total_ns(&time);
        kernel->accesses += sum_of_levels(counts->accesses);
        kernel->waits += sum_of_levels(counts->waits);
        kernel->stores += counts->stores;
        kernel->stored_bytes += counts->stored_bytes;
        kernel->l2_bytes += counts->bytes[LEVEL_L2];
        kernel->resident_warps = MAX(kernel->resident_warps, counts->resident_warps);
    }
    kernel->supersteps += kernel->stores > stores;
    kernel->link_ns += link_ns;
    kernel->barrier_ns += barrier_ns;
    kernel->slowest_cycles += cycles;
    kernel->multiplicity_ns += multiplicity_total_ns(&slowest) + link_ns + barrier_ns;
    kernel->global_ns += slowest.global_ns;
    kernel->latency_bound_ns += slowest.is_latency_bound ? slowest.global_ns : 0;
    kernel->shared_ns += slowest.shared_ns;
    kernel->compute_ns += slowest.compute_ns;
}

static void add_launch(void *user, const TraceItem *item, const GpuCounts *counts,
                       size_t supersteps)
{
    Predictor *predictor = user;
    const AnalyticTarget *target = predictor->target;
    const GpuConfig *gpu = &target->hardware->gpu;
    KernelPrediction *kernel = g_hash_table_lookup(predictor->by_name, item->name);
    if (!kernel) {
        kernel = g_new0(KernelPrediction, 1);
        kernel->name = item->name;
        kernel->first_body = item->launch.body;
        g_ptr_array_add(predictor->kernels, kernel);
        g_hash_table_insert(predictor->by_name, g_strdup(item->name), kernel);
    }
    kernel->launches++;
    kernel->measured_ns += (double)item->launch.native_ns;
    kernel->shared_accesses += (double)item->launch.shared_accesses;
    kernel->shared_transactions += (double)item->launch.shared_transactions;
    for (size_t i = 0; i < supersteps; i++)
        add_superstep(target, kernel, &item->launch, counts + i * target->gpus,
                      ns_of_ps(i ? gpu->grid_barrier_latency_ps : gpu->launch_latency_ps));
}

static json_int_t whole(double value)
{
    return (json_int_t)round(MIN(value, 0x1p62));
}

static json_t *kernel_json(const KernelPrediction *kernel, const GpuConfig *gpu)
{
    double loads_at_once =
        kernel->waits > 0 ? (kernel->accesses - kernel->stores) / kernel->waits : 1;
    const char *bound =
        kernel->link_ns > MAX(kernel->global_ns, kernel->shared_ns + kernel->compute_ns) ? "link"
        : kernel->shared_ns > MAX(kernel->global_ns, kernel->compute_ns)                 ? "shared"
        : kernel->compute_ns > kernel->global_ns                                         ? "compute"
        : 2 * kernel->latency_bound_ns > kernel->global_ns                               ? "latency"
                                                           : "bandwidth";
    return json_pack(
        "{s:s, s:I, s:I, s:I, s:{s:I, s:f, s:s}, s:{s:I, s:I, s:I, s:I, s:f, s:f, s:s}}", "name",
        kernel->name, "launches", whole(kernel->launches), "measured_ns",
        whole(kernel->measured_ns), "link_ns", whole(kernel->link_ns), "bsp", "time_ns",
        whole(kernel->bsp_ns), "lambda", kernel->lambda, "lambda_source", kernel->lambda_source,
        "multiplicity", "time_ns", whole(kernel->multiplicity_ns), "global_ns",
        whole(kernel->global_ns), "shared_ns", whole(kernel->shared_ns), "compute_ns",
        whole(kernel->compute_ns), "loads_per_sm",
        loads_at_once * kernel->resident_warps / (double)gpu->sms, "bank_conflicts",
        kernel->shared_accesses > 0 ? MAX(1, kernel->shared_transactions / kernel->shared_accesses)
                                    : 1,
        "bound", bound);
}

static bool find_if_stencil(const KernelPrediction *kernel, const PredictionOptions *options,
                            bool *is_stencil, GError **error)
{
    bool is_declared = options->stencil_dimensions || options->stencil_radius;
    double loads = kernel->accesses - kernel->stores;
    *is_stencil =
        kernel->supersteps > 1 && (is_declared ? loads > 0 : loads >= 4.5 * kernel->stores);
    return !*is_stencil || is_declared ||
           stencil_recognise(kernel->first_body, kernel->stored_bytes / kernel->supersteps,
                             is_stencil, error);
}

/* A star of radius r in d dimensions has 2 r d + 1 loads to a store. */
static IterativeKernel as_stencil(const KernelPrediction *kernel, const PredictionOptions *options)
{
    unsigned arms = (unsigned)MIN(1000, round(kernel->accesses / kernel->stores / 2 - 0.75));
    unsigned dimensions = options->stencil_dimensions ? options->stencil_dimensions
                          : arms == 3                 ? 3
                                                      : 2;
    return (IterativeKernel){.cells = kernel->stores * WARP_LANES / kernel->supersteps,
                             .cell_bytes = kernel->stored_bytes / kernel->stores / WARP_LANES,
                             .steps = kernel->supersteps,
                             .global_accesses = kernel->l2_bytes / kernel->stored_bytes,
                             .shared_accesses = kernel->accesses / kernel->stores,
                             .dimensions = dimensions,
                             .radius = options->stencil_radius ? options->stencil_radius
                                                               : MAX(1, arms / dimensions)};
}

static json_t *stencil_json(const Predictor *predictor, const KernelPrediction *from)
{
    const GpuConfig *gpu = &predictor->target->hardware->gpu;
    double gpus = predictor->target->gpus, sms = gpus * (double)gpu->sms;
    OnChipMachine machine = {sms,
                             (double)gpu->shared_bytes_per_sm,
                             (double)gpu->registers_per_sm * SPARE_BYTES_PER_REGISTER,
                             gpus * (double)gpu->memory_bandwidth / 1e9,
                             sms * SHARED_BYTES_PER_SM_CYCLE * (double)gpu->clock_hz / 1e9,
                             ns_of_ps(gpu->launch_gap_ps + gpu->launch_latency_ps),
                             ns_of_ps(gpu->grid_barrier_latency_ps)};
    IterativeKernel kernel = as_stencil(from, predictor->options);
    double share = perks_best_share(&kernel, &machine);
    unsigned depth = ebisu_best_depth(&kernel, &machine);
    return json_pack("{s:s, s:I, s:I, s:i, s:i, s:I, s:{s:I, s:f}, s:{s:I, s:i, s:f, s:f}}",
                     "kernel", from->name, "steps", whole(kernel.steps), "domain_bytes",
                     whole(kernel.cells * kernel.cell_bytes), "dimensions", kernel.dimensions,
                     "radius", kernel.radius, "plain_time_ns",
                     whole(stencil_plain_ns(&kernel, &machine)), "perks", "time_ns",
                     whole(perks_ns(&kernel, &machine, share)), "cached_share", share, "ebisu",
                     "time_ns", whole(ebisu_ns(&kernel, &machine, depth)), "depth", depth,
                     "balanced_depth", ebisu_balanced_depth(&kernel, &machine), "valid_share",
                     ebisu_valid_share(&kernel, &machine, depth));
}

json_t *predict_trace(const Trace *trace, const AnalyticTarget *target,
                      const PredictionOptions *options, GError **error)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Predictor predictor = {target, options, kernels, by_name};
    if (!supersteps_visit(trace, target,
                          &(SuperstepVisitor){.user = &predictor, .launch = add_launch}, error))
        return NULL;
    g_autoptr(json_t) listed = json_array();
    KernelPrediction all = {0};
    const KernelPrediction *iterative = NULL;
    for (guint i = 0; i < kernels->len; i++) {
        KernelPrediction *kernel = kernels->pdata[i];
        fit_lambda(&predictor, kernel);
        json_array_append_new(listed, kernel_json(kernel, &target->hardware->gpu));
        all.accesses += kernel->accesses;
        all.measured_ns += kernel->measured_ns;
        all.bsp_ns += kernel->bsp_ns;
        all.multiplicity_ns += kernel->multiplicity_ns;
        bool is_stencil = false;
        if ((!iterative || kernel->multiplicity_ns > iterative->multiplicity_ns) &&
            !find_if_stencil(kernel, options, &is_stencil, error))
            return NULL;
        iterative = is_stencil ? kernel : iterative;
    }
    return json_pack("{s:i, s:s, s:{s:s}, s:i, s:I, s:I, s:{s:I}, s:{s:I}, s:O, s:o*}", "schema",
                     PREDICTION_SCHEMA, "version", UMSIM_VERSION, "trace", "name", trace->name,
                     "gpus", target->gpus, "accesses", whole(all.accesses), "measured_ns",
                     whole(all.measured_ns), "bsp", "time_ns", whole(all.bsp_ns), "multiplicity",
                     "time_ns", whole(all.multiplicity_ns), "kernels", listed, "stencil",
                     iterative ? stencil_json(&predictor, iterative) : NULL);
}

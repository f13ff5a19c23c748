#include "models/analytic/kernel/stencil_models.h"

#include <math.h>

enum { SHARES_TRIED = 1000, DEEPEST = 256 };

static double on_chip_bytes(const OnChipMachine *machine)
{
    return machine->shared_bytes + machine->spare_register_bytes;
}

/* The two memories work at once. Counts are accesses to cells. */
static double bottleneck_ns(const IterativeKernel *kernel, const OnChipMachine *machine,
                            double global, double shared)
{
    return kernel->cell_bytes *
           fmax(global / machine->memory_bytes_per_ns, shared / machine->shared_bytes_per_ns);
}

double stencil_plain_ns(const IterativeKernel *kernel, const OnChipMachine *machine)
{
    return kernel->steps * (machine->launch_ns +
                            kernel->cells * bottleneck_ns(kernel, machine, kernel->global_accesses,
                                                          kernel->shared_accesses));
}

/* Each SM caches a square or cube, in registers first. It reads a halo and writes a rim each step.
 */
double perks_ns(const IterativeKernel *kernel, const OnChipMachine *machine, double cached_share)
{
    double steps = kernel->steps, cached = cached_share * kernel->cells;
    double in_shared =
        fmax(0, cached - machine->sms * machine->spare_register_bytes / kernel->cell_bytes);
    double face = pow(cached / machine->sms, 1 - 1.0 / kernel->dimensions);
    double rim = fmin(cached, machine->sms * 2 * kernel->dimensions * kernel->radius * face);
    double global = kernel->global_accesses * (steps * (kernel->cells - cached) + cached) +
                    2 * (steps - 1) * rim;
    double shared = 2 * (steps - 1) * in_shared + kernel->shared_accesses * steps * kernel->cells;
    return machine->launch_ns + steps * machine->barrier_ns +
           bottleneck_ns(kernel, machine, global, shared);
}

double perks_best_share(const IterativeKernel *kernel, const OnChipMachine *machine)
{
    double most =
        fmin(1, machine->sms * on_chip_bytes(machine) / (kernel->cells * kernel->cell_bytes));
    double best = 0;
    for (int i = 1; i <= SHARES_TRIED; i++)
        if (perks_ns(kernel, machine, most * i / SHARES_TRIED) < perks_ns(kernel, machine, best))
            best = most * i / SHARES_TRIED;
    return best;
}

double ebisu_balanced_depth(const IterativeKernel *kernel, const OnChipMachine *machine)
{
    return kernel->global_accesses / machine->memory_bytes_per_ns /
           (kernel->shared_accesses / machine->shared_bytes_per_ns);
}

/* An SM's share of the domain is streamed along one axis. Across the others, a tile is as wide as
 * that share, or as its queues allow: 2 x radius slices for each step, and one arriving. */
double ebisu_valid_share(const IterativeKernel *kernel, const OnChipMachine *machine,
                         unsigned depth)
{
    double halo = 2.0 * kernel->radius * depth, across = kernel->dimensions - 1;
    double slice_cells = on_chip_bytes(machine) / kernel->cell_bytes / (halo + 1);
    double cells = kernel->cells / machine->sms;
    double width = fmin(pow(slice_cells, 1 / across) - halo, pow(cells, 1.0 / kernel->dimensions));
    if (!(width > 0))
        return 0;
    double length = fmin(cells / pow(width, across), pow(kernel->cells, 1.0 / kernel->dimensions));
    return pow(width / (width + halo), across) * length / (length + halo);
}

double ebisu_ns(const IterativeKernel *kernel, const OnChipMachine *machine, unsigned depth)
{
    double valid = ebisu_valid_share(kernel, machine, depth);
    if (!(valid > 0))
        return (double)INFINITY;
    double cell_ns =
        bottleneck_ns(kernel, machine, kernel->global_accesses, kernel->shared_accesses * depth);
    return ceil(kernel->steps / depth) * (machine->launch_ns + kernel->cells * cell_ns / valid);
}

unsigned ebisu_best_depth(const IterativeKernel *kernel, const OnChipMachine *machine)
{
    unsigned best = 1;
    for (unsigned depth = 2; depth <= DEEPEST && depth <= kernel->steps; depth++)
        if (ebisu_ns(kernel, machine, depth) < ebisu_ns(kernel, machine, best))
            best = depth;
    return best;
}

/* What an iterative kernel would gain from keeping data on chip between steps (PERKS) or from
 * temporal blocking (EBISU); both by Zhang et al., ICS 2023. */
#pragma once

#include <stdint.h>

typedef struct {
    double cells, cell_bytes, steps;
    double global_accesses, shared_accesses; /* for each cell and step */
    unsigned dimensions, radius;
} IterativeKernel;

typedef struct {
    double sms;
    double shared_bytes, spare_register_bytes; /* of one SM */
    double memory_bytes_per_ns, shared_bytes_per_ns;
    double launch_ns, barrier_ns;
} OnChipMachine;

/* A launch for each step. */
double stencil_plain_ns(const IterativeKernel *kernel, const OnChipMachine *machine);

double perks_ns(const IterativeKernel *kernel, const OnChipMachine *machine, double cached_share);
double perks_best_share(const IterativeKernel *kernel, const OnChipMachine *machine);

/* The depth at which shared memory takes over from global memory as the bottleneck. */
double ebisu_balanced_depth(const IterativeKernel *kernel, const OnChipMachine *machine);

/* The share of an overlapped tile's work that is not its halo's; 0 if no tile fits. */
double ebisu_valid_share(const IterativeKernel *kernel, const OnChipMachine *machine,
                         unsigned depth);
double ebisu_ns(const IterativeKernel *kernel, const OnChipMachine *machine, unsigned depth);
unsigned ebisu_best_depth(const IterativeKernel *kernel, const OnChipMachine *machine);

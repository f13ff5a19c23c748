/* The time of a program under the accord policy. Launch by launch, each block is treated as the
 * policy's cost model would choose from what it had seen until then. */
#pragma once

#include "models/analytic/cost/driver_prices.h"
#include "models/analytic/cost/phases.h"
#include "models/analytic/profile/pattern.h"

typedef struct {
    const AnalyticTarget *target;
    DriverPrices prices;
    MachineCosts costs;
    const AccessProfile *profile;
    double free_blocks; /* on all GPUs together */
    GArray *blocks;
    double time_ns;
} AccordModel;

AccordModel accord_model_new(const AnalyticTarget *target, const AccessProfile *profile);
void accord_model_clear(AccordModel *model);

void accord_model_add(AccordModel *model, const Phase *phase);

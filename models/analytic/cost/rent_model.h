/* The time of a program under the accord policy. A block is remote until its rent, summed over
 * launches, reaches a share of the price of moving it; then it is local, if there is room. */
#pragma once

#include "models/analytic/cost/driver_prices.h"
#include "models/analytic/cost/phases.h"

typedef struct {
    const AnalyticTarget *target;
    DriverPrices prices;
    bool everything_fits;
    double free_blocks; /* on all GPUs together */
    GArray *blocks;
    double time_ns;
} RentModel;

RentModel rent_model_new(const AnalyticTarget *target, bool everything_fits);
void rent_model_clear(RentModel *model);

void rent_model_add(RentModel *model, const Phase *phase);

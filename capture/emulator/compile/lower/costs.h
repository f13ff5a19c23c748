/* What a PTX instruction is taken to cost once ptxas has compiled it. These are estimates. */
#pragma once

#include "capture/emulator/compile/lower/lowering.h"

/* COST_LATENCY is the time until its result can be used. */
void statement_costs(Lowering *lowering, int32_t costs[COSTS]);

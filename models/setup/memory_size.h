/* Sizing the GPUs' memory from the trace: run.oversub and run.pressure. Of those two, gpu.memory
 * and gpu.memories, the one that was set last counts. */
#pragma once

#include "models/base/warnings.h"
#include "sim/config/config.h"

struct RunPlan;

/* Resolves gpu.memory from run.oversub, if that counts, and warns of what was overridden. */
bool memory_size_resolve(struct RunPlan *plan, Config *config, Warnings *warnings, GError **error);

/* In millionths: run.oversub or run.pressure if one of them counts, and otherwise 0. */
uint64_t memory_size_ratio(const Config *config);

/* Whether run.pressure counts, and has yet to be turned into gpu.memories. */
bool pressure_awaits_footprints(const Config *config);

/* `result` is of a replay in which everything fitted. */
void pressure_resolve(Config *config, const json_t *result);

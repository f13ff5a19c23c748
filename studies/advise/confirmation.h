/* A search picks the luckiest of many replays, so its winner is tried again with other seeds. */
#pragma once

#include "studies/advise/trials.h"

/* Returns `seeds`, the `least_speedup` among them, and whether the advice `holds`: whether it takes
 * at least the share `least_gain` off the job's time with each of them. */
json_t *confirm_on_other_seeds(const TrialBench *bench, const Hints *hints, double least_gain);

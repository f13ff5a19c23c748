/* Choosing the best-connected GPUs for a run that needs only some of a machine's, after AsymSched
 * (Lepers et al., USENIX ATC 2015). */
#pragma once

#include "models/hardware/fabric/link_graph.h"

/* Renumbers the nodes so that the first `wanted_gpus` have the most bandwidth to each other and to
 * the host. They keep their names. No route may exist yet. */
void choose_best_connected(LinkGraph *graph, unsigned wanted_gpus, unsigned machine_gpus);

/* Which of a machine's GPUs a smaller run gets; private to the topology. */
#pragma once

#include "models/hardware/fabric/topology.h"

/* Renumbers the nodes so that the first gpu_count have the most bandwidth to each other and to the
 * host. They keep their names. No route may exist yet. */
void choose_best_connected(Topology *topology, unsigned machine_gpus);

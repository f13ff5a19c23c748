/* Chooses a simulation's engine. */
#pragma once

#include "models/replay/simulation.h"

/* Gives the machine the engine that run.fidelity asks for. If the fast one cannot serve these
 * policies or this machine, it gets the detailed one, and the run a warning. */
void install_engine(Simulation *simulation);

/* The energy of moving data: the bytes through each memory and link, times its key. */
#pragma once

#include "models/driver/stats.h"
#include "models/hardware/machine.h"

json_t *energy_json(const Machine *machine, const DriverStats *driver);

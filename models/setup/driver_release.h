#pragma once

#include "sim/config/config.h"

/* Gives the keys whose rules differ between releases of NVIDIA's driver the values of
 * driver.release, unless they have been set. */
void driver_release_apply(Config *config);

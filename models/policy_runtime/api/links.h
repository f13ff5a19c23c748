/* Lets policies steer hardware: remote caches, links and translation. */
#pragma once

#include "models/driver/driver.h"

/* Once the policies have started: gives the machine hooks for those roles that are filled. */
void hardware_services_connect(Driver *driver);

/* The CPU's first reads and writes of managed pages, as `host` items. Pages that it goes through
 * upwards become a range, and ranges that it goes through together share an item. */
#pragma once

#include "capture/record/recording.h"

void touches_add(Recording *recording, Received received);

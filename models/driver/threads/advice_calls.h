/* The program's calls of cudaMemAdvise: what they record, and the mappings and copies that change
 * at once. They take their time from the calling thread. */
#pragma once

#include "models/driver/migration/pager.h"

void advice_call(const Pager *pager, Worker *caller, const TraceItem *item);

/* Moves that the program or a policy orders outright, as cudaMemPrefetchAsync does. */
#pragma once

#include "models/driver/migration/pager.h"

/* Moves exactly these pages, or gives `to` read-only copies of them, and maps them there. Returns
 * false if some must be tried again after a release. */
bool direct_move(const Pager *pager, Worker *worker, UmsimBlock *block, UmsimPages pages,
                 UmsimProcessor to, UmsimCause cause, bool duplicates);

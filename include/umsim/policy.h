/* The policy interface of umsim, whose parts are in policy/. The built-in policies use nothing
 * else, and neither need yours.
 *
 * A policy is a constant UmsimPolicy: a name, parameters, and the hooks that it wants. Policies
 * decide; the core moves pages, keeps time and counts. A decision hook receives an event whose
 * first fields describe the situation and whose last fields it may change.
 *
 * A policy built against this header keeps working in later releases: structs and enums only grow
 * at their ends, and those passed by value or in arrays (UmsimPages, UmsimParameter, UmsimRange,
 * UmsimLineBytes, UmsimFaultEntry, UmsimSamples, UmsimOrigin) never change. So never make an event
 * yourself; pass on the one that you were given. Expect enum values that are not here yet. Times
 * are picoseconds and sizes are bytes. */
#ifndef UMSIM_POLICY_H
#define UMSIM_POLICY_H

#include "policy/caches.h"
#include "policy/context.h"
#include "policy/descriptor.h"
#include "policy/eviction.h"
#include "policy/launches.h"
#include "policy/links.h"
#include "policy/memory.h"
#include "policy/oracle.h"
#include "policy/pages.h"
#include "policy/paging.h"
#include "policy/scheduling.h"
#include "policy/translation.h"

#endif

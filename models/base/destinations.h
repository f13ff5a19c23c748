/* Where the policies have sent a fault's pages. Nearly always, all go to one place. */
#pragma once

#include <umsim/policy.h>

/* Removes from *pages, and returns, the first page and all that go to the same place. */
UmsimPages destinations_take_group(const UmsimFault *fault, UmsimPages *pages, UmsimProcessor *to);

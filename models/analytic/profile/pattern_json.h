/* An AccessProfile as JSON. */
#pragma once

#include "models/analytic/profile/pattern.h"

/* What `analyze --json` prints, but for the trace's and machine's names. */
json_t *access_profile_json(const AccessProfile *profile);

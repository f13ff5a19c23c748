/* Results that come from files, which anyone may have edited. */
#pragma once

#include "sim/io/json_path.h"

/* Whether it has all that the readers of whole results rely on. Fields that were added after the
 * first release are not among those. */
bool stored_result_is_whole(const json_t *result);

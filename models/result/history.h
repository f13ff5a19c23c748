/* The `history` of a result: what happened when. */
#pragma once

#include "models/observers/observers.h"

json_t *history_json(Observers *observers);

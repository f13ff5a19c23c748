/* What programs cost each other: each one's time beside the others, against its time alone. */
#pragma once

#include "models/replay/replay.h"
#include "traces/mix.h"

/* Splits "TRACE", "TRACE@2" or "TRACE@0-3", and returns the TRACE. Without GPUs, `gpus` is 0. */
char *mix_parse_operand(const char *operand, MixMember *member, GError **error);

/* A member with no GPUs gets all those of the run. Returns the result that docs/numa.md describes.
 */
json_t *mix_study(const MixMember *given, unsigned count, const Config *given_config,
                  const ReplayOptions *options, GError **error);

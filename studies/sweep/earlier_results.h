/* Keeps a folder's finished rows when a sweep is about to write a table without them. */
#pragma once

#include "studies/sweep/sweep.h"

/* `index` is what sweep.json is to hold. If the folder's table has finished rows that it lacks, and
 * that this build could not gather again, the table and sweep.json are copied to a subfolder, with
 * a warning. A sweep that only gathers fails instead, since it can have nothing new to write. */
bool keep_earlier_results(const Sweep *sweep, const json_t *index, GError **error);

/* What `umsim validate --cross` found for each preset and regime, as configs/support.json keeps it.
 */
#pragma once

/* A phrase on how far measurements support a run. `system` need not be a preset. */
char *support_describe(const char *system, const char *regime);

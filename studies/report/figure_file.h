/* A report's figures without a browser. The scripts that draw them in the page run here too. */
#pragma once

#include "sim/config/setting.h"

/* `data` is a report's, and `view` what follows the # in the address of its page. Each figure that
 * can be drawn there has a `name` and a `title`. */
json_t *figures_list(const json_t *data, const char *view, GError **error);

/* Writes the figure as SVG, and adds to the array of `warnings`. */
bool figure_write(const json_t *data, const char *view, const char *name, const char *path,
                  json_t *warnings, GError **error);

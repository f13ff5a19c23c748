/* What readers of results may rely on. */
#pragma once

enum { RESULT_SCHEMA = 1 };

/* The figures that `compare` judges by default, and whose range over seeds a result gives. The list
 * ends with null. */
extern const char *const result_main_metrics[];

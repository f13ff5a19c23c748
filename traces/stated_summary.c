#include "traces/stated_summary.h"

enum { FIRST_CAPACITY = 4 };

void stated_step_grow(StatedStep *step)
{
    step->row_capacity = MAX(FIRST_CAPACITY, 2 * step->row_capacity);
    step->rows = g_renew(StatedRows, step->rows, step->row_capacity);
}

void stated_step_clear(StatedStep *step)
{
    g_free(step->rows);
}

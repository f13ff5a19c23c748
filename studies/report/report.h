/* The data of a report's page, which the scripts in figures/ and page/ draw. */
#pragma once

#include "studies/sweep/run_set.h"

/* Each may be null. They are as speedups_new, run_set_select and findings_read take them. */
typedef struct {
    char *const *baseline, *const *filters, *const *analyses;
    const char *first_row; /* the number of the run that must have its details */
} ReportRequest;

/* Leaves in the set only the runs that pass the filters. The data fits in a page: it has every
 * run's main figures, and details for as many as there is room. */
json_t *report_json(RunSet *set, const ReportRequest *request, GError **error);

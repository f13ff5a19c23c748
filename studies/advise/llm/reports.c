#include "studies/advise/llm/reports.h"

#include "sim/io/json_path.h"
#include "studies/validate/measurement.h"

#include <math.h>
#include <string.h>

json_t *public_reports_json(const GPtrArray *rows, const char *system, Method method, Phase phase)
{
    g_autofree char *kind =
        g_strconcat(methods[method].report_kind, phase == PHASE_PREFILL ? "-prefill" : "", NULL);
    int reports = 0, own = 0;
    double factor = 1;
    for (guint i = 0; i < rows->len; i++) {
        const Measurement *row = rows->pdata[i];
        if (!row->is_judged || g_strcmp0(row->kind, kind) != 0)
            continue;
        RatioRange range = *row->cause ? row->within_band : row->within_limit;
        factor = fmax(factor, fmax(range.most, 1 / range.least));
        reports++;
        own += !strcmp(row->system, system);
    }
    return json_pack("{s:i, s:i, s:o}", "reports", reports, "on_this_system", own, "factor",
                     reports ? json_ratio(factor) : json_null());
}

#include "models/result/regime.h"

const char *regime_of_result(const json_t *result)
{
    unsigned busy_gpus = 0;
    const json_t *gpus = json_at(result, "gpus");
    for (size_t i = 0; i < json_array_size(gpus); i++)
        busy_gpus += json_number_at(json_array_get(gpus, i), "ctas") > 0;
    if (json_number_at(result, "evictions.count") > 0 ||
        json_is_true(json_at(result, "oversubscribed")))
        return "short of memory";
    if (json_number_at(result, "faults.gpu") + json_number_at(result, "moved.bytes") == 0)
        return "direct access";
    return busy_gpus > 1 || json_number_at(result, "migration.p2p.bytes") > 0 ? "several GPUs"
                                                                              : "fits";
}

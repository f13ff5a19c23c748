#include "studies/sweep/stored_result.h"

#include "sim/config/setting.h"

#define ACCESSES "'accesses': {'total': 0, 'local': 0, 'remote_peer': 0, 'remote_host': 0}"

static const char shape_text[] =
    "{'schema': 0, 'policy': '', 'system': '', 'config': {}, 'time_ns': 0, 'job_time_ns': 0, "
    " 'trace': {'name': '', 'kernels': 0, 'ctas': 0}, " ACCESSES ","
    " 'kernels': [{'name': '', 'start_ns': 0, 'time_ns': 0, 'ctas': 0, " ACCESSES "}],"
    " 'gpus': [{'memory_bytes': 0, 'footprint_bytes': 0, 'oversubscription': 0}],"
    " 'links': [{'from': '', 'to': '', 'bytes': 0, 'utilisation': 0}],"
    " 'allocations': [{'name': '', 'bytes': 0, 'faults': {'gpu': 0, 'cpu': 0}, " ACCESSES "}]}";

bool stored_result_is_whole(const json_t *result)
{
    g_autofree char *text = g_strdelimit(g_strdup(shape_text), "'", '"');
    g_autoptr(json_t) shape = json_loads(text, 0, NULL);
    return json_has_shape(result, shape);
}

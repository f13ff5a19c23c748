#include "models/result/schema.h"

#include <stddef.h>

const char *const result_main_metrics[] = {"job_time_ns",          "time_ns",
                                           "kernel_time_ns",       "accesses.total",
                                           "accesses.local",       "accesses.remote_peer",
                                           "accesses.remote_host", "faults.gpu",
                                           "faults.gpu_batches",   "faults.cpu",
                                           "migration.h2d.bytes",  "migration.d2h.bytes",
                                           "migration.p2p.bytes",  "evictions.count",
                                           "evictions.bytes",      NULL};

/* Serves faults for a policy that places whole blocks, and makes its whole decision in `migrate`.
 * The later hooks pass that decision on, or leave the fault to NVIDIA's rules. */
#pragma once

#include "nvidia_rules.h"

typedef struct {
    NvidiaRules nvidia;
    UmsimPages prefetch, duplicate; /* the rest of the decision that `migrate` has made */
} BlockService;

/* The wanted pages go to the processor with `more`, and the block's other users follow them. */
void service_bring(BlockService *service, UmsimFault *fault, UmsimProcessor to, UmsimPages more,
                   UmsimProcessors users);

/* The requester maps all that `home` has of the block. A GPU also gets its untouched pages. */
void service_map_at_home(BlockService *service, UmsimContext *context, UmsimFault *fault,
                         UmsimProcessor home);

void service_throttle(const BlockService *service, UmsimContext *context, UmsimFault *fault);
void service_replicate(const BlockService *service, UmsimContext *context, UmsimFault *fault);
void service_prefetch(const BlockService *service, UmsimContext *context, UmsimFault *fault);

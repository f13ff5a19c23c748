#include <umsim/policy/scheduling.h>

#include "models/policy_runtime/runtime.h"

void umsim_hold_launch(UmsimContext *context)
{
    context->runtime->toll.awaits_actions |= context->runtime->waiter == LAUNCH_WAITS;
}

void umsim_set_admission(UmsimContext *context, UmsimProcessor gpu, unsigned sms,
                         unsigned spare_ctas)
{
    unsigned all = context->world->description.sms_per_gpu;
    if (context_require_gpu(context, gpu, __func__))
        machine_limit_admission(context->world->machine, gpu, all - CLAMP(sms, 1, all), spare_ctas);
}

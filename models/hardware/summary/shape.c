#include "models/hardware/summary/shape.h"

#include "models/hardware/sm/occupancy.h"

SummaryShape summary_shape(const Launch *launch, const ShapeRequest *request)
{
    const GpuConfig *gpu = &request->machine->gpu;
    uint64_t ctas = launch->body->counts.ctas, sms = gpu->sms * request->gpus;
    uint64_t fitting = MAX(1, launch_ctas_per_sm(gpu, launch));
    /* A group takes the room of all its CTAs, even those that the trace leaves out. */
    bool is_sparse = ctas < launch_ctas(launch) - launch_ctas(launch) / 8;
    uint64_t size = is_sparse ? 1 : CLAMP(ctas / sms, 1, MOST_CTAS_PER_GROUP);
    while (fitting % size || request->ctas_dealt_together % size)
        size--;
    uint64_t width = size == fitting && !is_sparse
                         ? CLAMP(ctas / (sms * size), 1, MOST_CTAS_PER_GROUP / size)
                         : 1;
    while (gpu->sms % width || request->ctas_dealt_together % (width * size))
        width--;
    uint64_t resident = CLAMP(divide_up(ctas, sms), 1, fitting);
    return (SummaryShape){
        .ctas_per_group = width * size,
        .sms_per_group = width,
        .warps_per_cta = launch_warps_per_cta(launch),
        .sms = gpu->sms,
        .l1_bytes_per_cta = launch_l1_bytes(request->machine, launch, request->gpus) / resident,
        .loads_in_flight = gpu->loads_in_flight,
        .is_paced = request->is_paced,
        .bundles_warps = request->bundles_warps && launch_is_crowded(gpu, launch, request->gpus)};
}

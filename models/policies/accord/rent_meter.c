#include "rent_meter.h"

/* The driver wakes in about this time, and then serves notifications in a bunch. */
#define WAKE_PS UINT64_C(10000000)

/* Each notification is billed this part of the time, so that those of a bunch share its gap. */
enum { INSTALMENTS = 4 };

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* One long gap is a pause in remote use. Only a run of them shows that it is slow. */
static uint64_t busy_time_ps(RentMeter *meter, uint64_t now_ps, uint64_t longest_ps)
{
    uint64_t gap_ps = now_ps - least(now_ps, meter->latest_ps);
    bool is_pause = gap_ps > longest_ps;
    gap_ps = least(gap_ps, longest_ps);
    uint64_t busy_ps = least(gap_ps, 2 * meter->long_gap_ps + (is_pause ? 0 : 2 * WAKE_PS));
    gap_ps = least(gap_ps, 4 * (busy_ps + WAKE_PS));
    meter->latest_ps = now_ps;
    meter->long_gap_ps =
        gap_ps > meter->long_gap_ps ? gap_ps : (3 * meter->long_gap_ps + gap_ps) / 4;
    if (is_pause)
        meter->turn_start_ps = now_ps;
    return busy_ps;
}

double rent_meter_read_ns(RentMeter *meter, UmsimContext *context, UmsimProcessor gpu,
                          UmsimProcessor home, uint64_t counter_threshold)
{
    uint64_t now_ps = umsim_now_ps(context);
    /* At the slowest, each counted access waits for the one before, and for host memory too. */
    uint64_t longest_ps =
        counter_threshold * 4 * umsim_latency_ps(context, gpu, UMSIM_CPU) + 2 * WAKE_PS;
    uint64_t busy_ps = busy_time_ps(meter, now_ps, longest_ps);
    /* The policy's own copies take about half of the link. */
    meter->unbilled_ps += umsim_pending_actions_of(context, gpu) ? busy_ps / 2 : busy_ps;
    uint64_t rent_ps = meter->unbilled_ps / INSTALMENTS;
    uint64_t speed_up =
        umsim_bandwidth(context, gpu, home) / umsim_bandwidth(context, gpu, UMSIM_CPU);
    /* While both links are in use, it is the host's that the GPU waits for. */
    if (home == UMSIM_CPU)
        meter->latest_from_host_ps = now_ps;
    else if (now_ps - meter->latest_from_host_ps < longest_ps && speed_up)
        rent_ps /= speed_up;
    meter->unbilled_ps -= rent_ps;
    return (double)rent_ps / 1000;
}

void rent_meter_pause(RentMeter *meter, uint64_t until_ps)
{
    meter->latest_ps = until_ps;
}

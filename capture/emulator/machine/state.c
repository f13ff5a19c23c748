#include "capture/emulator/machine/state.h"

#define FOUR_BITS(first) 1U << (first), 2U << (first), 4U << (first), 8U << (first)

const uint32_t lane_bits[WARP_LANES] = {FOUR_BITS(0),  FOUR_BITS(4),  FOUR_BITS(8),  FOUR_BITS(12),
                                        FOUR_BITS(16), FOUR_BITS(20), FOUR_BITS(24), FOUR_BITS(28)};

char *action_place(const Action *action)
{
    g_autofree char *file = action->source ? g_path_get_basename(action->source) : NULL;
    return file ? g_strdup_printf("%s:%u", file, action->source_line)
                : g_strdup_printf("PTX line %u", action->line);
}

bool warp_fail(const Warp *warp, const Action *action, int lane, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *place = action_place(action);
    if (lane < 0)
        return fail_run(&warp->core->error, "%s: %s", place, cause);
    return fail_run(&warp->core->error, "%s: thread %u of CTA %" PRIu64 " %s", place,
                    warp->index * WARP_LANES + (unsigned)lane, warp->cta->index, cause);
}

#include "capture/emulator/machine/state.h"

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

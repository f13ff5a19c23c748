#include "sim/cores.h"

#include <glib.h>
#include <sched.h>

unsigned usable_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) ? g_get_num_processors()
                                                      : (unsigned)CPU_COUNT(&cores);
}

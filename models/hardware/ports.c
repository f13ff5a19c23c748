#include "models/hardware/ports.h"

#include <glib.h>

void ports_add_observer(Ports *ports, AccessObserver observer)
{
    g_assert(ports->observer_count < MOST_ACCESS_OBSERVERS);
    ports->observers[ports->observer_count++] = observer;
}

void ports_report_access(const Ports *ports, UmsimAccess *access)
{
    if (G_UNLIKELY(access->home == UMSIM_STRIPED))
        access->home = ports->driver.stripe_owner(access->block, access->page);
    for (unsigned i = 0; i < ports->observer_count; i++)
        ports->observers[i].on_access(ports->observers[i].user, access);
}

/* Accesses to a striped page, whose lines are dealt over all GPUs in turn. */
#pragma once

#include "models/hardware/memory/remote_access.h"

/* The access is local only if all its lines lie in its own GPU's stripes. */
LineTiming access_striped(const RemoteAccess *access, Locality *locality);

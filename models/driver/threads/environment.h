/* What every thread that works in the driver is given. */
#pragma once

#include "models/driver/threads/actions.h"

typedef struct {
    const Pager *pager;
    Watchdog *watchdog;
    Actions *actions;
} ThreadEnvironment;

/* What the stand-in driver calls in the emulator. */
#pragma once

#include "capture/client/channel.h"

/* Ends the program, with a message about the file that `caller` lies in. */
EXPORTED _Noreturn void umsim_refuse_driver_call(const char *name, const void *caller);

/* Making a launch's setting, and the cores that run it. */
#pragma once

#include "capture/emulator/machine/state.h"

Setting *setting_new(const KernelLaunch *launch);
void setting_free(Setting *setting);

Core *core_new(const Setting *setting, GHashTable *written_starts);
void core_free(Core *core);

/* After the host's memory may have changed, or when a journal begins or ends. */
void core_forget_regions(Core *core);

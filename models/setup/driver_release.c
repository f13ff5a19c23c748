#include "models/setup/driver_release.h"

#include "models/driver/driver_config.h"

/* Each switch has its value in releases before `since`, and its default from then on. These two are
 * absent from tag 580.105.08 of the open kernel modules, and present in 590.44.01. */
static const struct {
    const char *key;
    uint64_t since;
    bool earlier_value;
} changes[] = {
    {"nvidia-tree.away_from_preferred", 590, true},
    {"nvidia-thrashing.adaptive_lapse", 590, false},
};

void driver_release_apply(Config *config)
{
    DriverConfig driver;
    config_read(config, "driver", &driver);
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        if (!config_assignment_order(config, changes[i].key))
            config_resolve(config, changes[i].key,
                           (driver.release < changes[i].since) == changes[i].earlier_value);
}

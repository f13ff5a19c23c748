/* The entry for libFuzzer. UMSIM_FUZZ_TARGET names the parser. */
#include "tests/fuzz/targets.h"

#include <glib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    const FuzzTarget *target = fuzz_targets;
    while (target->name && g_strcmp0(target->name, g_getenv("UMSIM_FUZZ_TARGET")) != 0)
        target++;
    if (!target->name)
        g_error("UMSIM_FUZZ_TARGET must name a folder of tests/fuzz/seeds");
    fuzz_one(target, bytes, size);
    return 0;
}

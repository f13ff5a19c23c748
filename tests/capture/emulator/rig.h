/* Runs PTX on the emulator's machine, with no runtime, recorder or nvcc. The text's first kernel
 * gets the address of `words` as its first parameter, and `arguments` after that. */
#pragma once

#include "capture/emulator/machine/grid/grid.h"

enum { RIG_ADDRESS = 0x100000, RIG_WORDS = 1 << 16 };

typedef struct {
    uint32_t ctas, threads, cores, clock_khz;
    uint64_t most_instructions_per_cta;
    bool skips_out_of_bounds;
    uint64_t arguments[3];
    union {
        uint32_t words[RIG_WORDS];
        uint64_t doublewords[RIG_WORDS / 2];
    };

    /* What came of it. Ops are much as in a text trace, but with offsets from `words`. */
    GString *ops, *printed;
    LaunchTotals totals;
    char *failure;
} Rig;

/* It starts with one warp, on one SM at 1 GHz. */
Rig *rig_new(void);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* False if there is a failure. */
bool rig_run_text(Rig *rig, const char *text);

/* Runs statements as a kernel's body, after the declarations. It has the registers %r, %d, %h and
 * %p, of 32, 64, 16 and 1 bits. %i is the thread's index in the grid, and %own its word's address.
 */
bool rig_run(Rig *rig, const char *declarations, const char *statements);

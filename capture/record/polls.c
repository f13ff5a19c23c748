#include "capture/record/polls.h"

#include "sim/random.h"

#include <glib.h>

/* Several times the warps that a GPU holds. Two that share an entry only lose some folding. */
enum { REMEMBERED_WARPS = 1 << 16 };

struct Polls {
    uint64_t last_hashes[REMEMBERED_WARPS];
};

Polls *polls_new(void)
{
    return g_new0(Polls, 1);
}

bool polls_is_repeat(Polls *polls, uint64_t kernel, const SentInstruction *sent)
{
    const WarpInstruction *instruction = &sent->instruction;
    const uint64_t *addresses = (const void *)(sent + 1);
    uint64_t warp = hash_mix(kernel) + instruction->cta * RING_LANES + instruction->warp;
    uint64_t hash =
        hash_mix(hash_mix(warp) + ((uint64_t)instruction->pc << 32 | instruction->lanes));
    for (uint64_t i = 0; i < sent->address_count; i++)
        hash = hash_mix(hash + addresses[i]);
    uint64_t *last = &polls->last_hashes[warp % REMEMBERED_WARPS];
    bool is_repeat = instruction->kind == RING_READ && *last == hash;
    *last = hash;
    return is_repeat;
}

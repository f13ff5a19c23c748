#include "models/driver/state/mirroring.h"

UmsimPages mirroring_update(UmsimBlock *block, UmsimPages changing, UmsimPages mirror)
{
    changing = umsim_pages_or(changing, umsim_pages_and(mirror, block->on[UMSIM_CPU].resident));
    compact_remove(&block->mirrored, changing);
    compact_add(&block->mirrored, mirror);
    return changing;
}

UmsimPages mirroring_read_only_at(const UmsimBlock *block, UmsimProcessor home)
{
    return umsim_pages_without(block_resident_elsewhere(block, home), compact_get(block->mirrored));
}

#include "models/observers/checker.h"

#include "models/driver/migration/frames.h"

#include <string.h>

#define violated(driver, format, ...)                                                              \
    event_queue_fail((driver)->queue, SIM_ERROR_RUN, "check failed at %" PRIu64 " ns: " format,    \
                     ps_to_ns((driver)->queue->now_ps), __VA_ARGS__)

static uint64_t address_of(const Driver *driver, const UmsimBlock *block, unsigned page)
{
    return block->address + page * driver->facts.page_bytes;
}

/* A row per processor, and one more for the latest write. */
static uint32_t *versions_on(const Driver *driver, UmsimBlock *block, unsigned row)
{
    size_t pages = driver->facts.pages_per_block;
    if (!block->versions)
        block->versions = g_new0(uint32_t, (block->side_count + 1) * pages);
    return block->versions + row * pages;
}

void check_copy(const Driver *driver, UmsimBlock *block, UmsimProcessor from, UmsimProcessor to,
                UmsimPages pages)
{
    const uint32_t *source =
        versions_on(driver, block, from == UMSIM_NOWHERE ? block->side_count : from);
    uint32_t *target = versions_on(driver, block, to);
    UMSIM_FOR_EACH_PAGE (page, &pages)
        target[page] = source[page];
}

static bool has_copy(const UmsimBlock *block, unsigned page, UmsimProcessor home)
{
    if (umsim_pages_has(&block->sides[home].resident, page))
        return true;
    const Region *region = block_region_at(block, page);
    return region->advice.kind == UMSIM_MEMORY_EVERYWHERE || home == region->device ||
           (region->advice.kind == UMSIM_MEMORY_PINNED && home == UMSIM_CPU);
}

void check_access(Driver *driver, const UmsimAccess *access)
{
    UmsimBlock *block = access->block;
    if (!has_copy(block, access->page, access->home))
        violated(driver, "processor %u accessed 0x%" PRIx64 " on processor %u, which has no copy",
                 access->requester, access->address, access->home);
    if (!umsim_pages_has(&block->populated, access->page))
        return;
    uint32_t *copy = &versions_on(driver, block, access->home)[access->page];
    uint32_t *latest = &versions_on(driver, block, block->side_count)[access->page];
    if (*copy != *latest)
        violated(driver, "processor %u accessed a stale copy of 0x%" PRIx64 " on processor %u",
                 access->requester, access->address, access->home);
    if (!access->writes)
        return;
    *copy = ++*latest;
    UmsimPages mirrored = compact_get(block->mirrored);
    if (umsim_pages_has(&mirrored, access->page))
        UMSIM_FOR_EACH_PROCESSOR (gpu, umsim_copies(block, access->page) & driver->facts.gpus)
            versions_on(driver, block, gpu)[access->page] = *latest;
}

static void check_entries(Driver *driver, UmsimBlock *block, UmsimProcessor processor,
                          PageEntry entry, UmsimProcessor home, UmsimPages pages)
{
    if (home >= block->side_count) {
        violated(driver, "0x%" PRIx64 " is mapped as striped, but is not",
                 address_of(driver, block, umsim_pages_next(&pages, 0)));
        return;
    }
    UmsimPages absent = umsim_pages_without(pages, block->sides[home].resident);
    UMSIM_FOR_EACH_PAGE (page, &absent)
        if (!has_copy(block, page, home))
            violated(driver, "processor %u maps 0x%" PRIx64 " on processor %u, which has no copy",
                     processor, address_of(driver, block, page), home);
    UmsimPages shared = umsim_pages_and(umsim_pages_without(pages, compact_get(block->mirrored)),
                                        block_resident_elsewhere(block, home));
    if (entry_permission(entry) >= PERMIT_WRITE && umsim_pages_any(shared))
        violated(driver, "processor %u may write 0x%" PRIx64 ", which has several copies",
                 processor, address_of(driver, block, umsim_pages_next(&shared, 0)));
}

/* This runs after every change to a block, so pages with equal entries are checked together. */
static void check_page_table(Driver *driver, UmsimBlock *block, UmsimProcessor processor)
{
    enum { STRIDE = 8 };
    const PageLeaf *leaf = block->sides[processor].leaf;
    UmsimPages by_entry[UINT8_MAX + 1];
    UmsimPages seen = {0};
    for (unsigned page = 0, count = driver->facts.pages_per_block, alike; page < count;
         page += alike) {
        PageEntry entry = leaf_entry(driver->machine, leaf, address_of(driver, block, page));
        uint64_t repeated = entry * UINT64_C(0x0101010101010101);
        alike = page % STRIDE == 0 && count >= STRIDE &&
                        (!leaf->entries || !memcmp(&leaf->entries[page], &repeated, STRIDE))
                    ? STRIDE
                    : 1;
        if (!umsim_pages_has(&seen, entry))
            by_entry[entry] = (UmsimPages){0};
        umsim_pages_add(&seen, entry);
        by_entry[entry].words[page / 64] |= ((UINT64_C(1) << alike) - 1) << page % 64;
    }
    UMSIM_FOR_EACH_PAGE (value, &seen) {
        PageEntry entry = (PageEntry)value;
        if (leaf->is_whole && leaf->uniform != entry)
            violated(driver, "the 2 MiB mapping of 0x%" PRIx64 " disagrees with its pages",
                     block->address);
        UmsimPages pages = by_entry[entry];
        UMSIM_FOR_EACH_PROCESSOR (gpu,
                                  entry_home(entry) == UMSIM_STRIPED ? driver->facts.gpus : 0) {
            UmsimPages own = umsim_pages_and(umsim_pages_and(pages, compact_get(block->striped)),
                                             block->sides[gpu].resident);
            check_entries(driver, block, processor, entry, gpu, own);
            pages = umsim_pages_without(pages, own);
        }
        if (entry && umsim_pages_any(pages))
            check_entries(driver, block, processor, entry, entry_home(entry), pages);
    }
}

/* Returns how many frames the block fills on the GPU. */
static uint64_t check_frames(Driver *driver, const UmsimBlock *block, UmsimProcessor gpu)
{
    const UmsimPages *resident = &block->sides[gpu].resident;
    unsigned step = driver->facts.pages_per_frame;
    uint64_t frames = 0;
    for (unsigned page = 0; (page = umsim_pages_next(resident, page)) < UMSIM_MOST_PAGES;
         page += step - page % step, frames++) {
        UmsimFrame frame = frame_holding(driver, block, gpu, page);
        if (frame == UMSIM_NO_FRAME || frame_at(driver, gpu, frame)->block != block)
            violated(driver, "0x%" PRIx64 " is on gpu%u without a frame",
                     address_of(driver, block, page), gpu - UMSIM_GPU(0));
    }
    return frames;
}

void check_block(Driver *driver, UmsimBlock *block)
{
    UmsimPages lost =
        umsim_pages_without(block->populated, block_resident_elsewhere(block, UMSIM_NOWHERE));
    if (umsim_pages_any(lost))
        violated(driver, "0x%" PRIx64 " has lost its last copy",
                 address_of(driver, block, umsim_pages_next(&lost, 0)));
    UMSIM_FOR_EACH_PROCESSOR (processor, driver->everyone) {
        if (block->sides[processor].leaf)
            check_page_table(driver, block, processor);
        if (processor == UMSIM_CPU)
            continue;
        check_frames(driver, block, processor);
        if (driver->memories[processor].filled > frames_capacity(driver, processor))
            violated(driver, "gpu%u uses more frames than it has", processor - UMSIM_GPU(0));
    }
}

/* With one GPU page size, an entry may also cover pages that were never mapped. */
static bool entry_is_backed(const Driver *driver, UmsimProcessor gpu, uint64_t entry)
{
    const Machine *machine = driver->machine;
    uint64_t first = tlb_entry_address(entry), bytes = UINT64_C(1) << tlb_entry_shift(entry);
    const PageLeaf *leaf = address_map_find(&machine->leaves[gpu], first >> BLOCK_SHIFT);
    if (!leaf || leaf->is_whole)
        return leaf != NULL;
    bool any = false, all = true;
    for (uint64_t address = first; address < first + bytes; address += driver->facts.page_bytes) {
        any |= leaf_entry(machine, leaf, address) != 0;
        all &= leaf_entry(machine, leaf, address) != 0;
    }
    return machine->geometry.fixed_shift ? any : all;
}

void check_tlbs(Driver *driver)
{
    const Machine *machine = driver->machine;
    UMSIM_FOR_EACH_PROCESSOR (id, driver->facts.gpus)
        for (int level = 0; level < TLB_LEVELS; level++)
            /* An entry for several pages says nothing about each. */
            for (unsigned i = 0;
                 !machine->tlb_extra_shift[level] && i < machine->gpus[id].tlb_counts[level]; i++) {
                const Tlb *tlb = &machine->gpus[id].tlbs[level][i];
                for (const uint64_t *entry = tlb->entries;
                     entry < tlb->entries + (size_t)tlb->sets * tlb->ways; entry++)
                    if (*entry && *entry != umsim_guest_entry(*entry) &&
                        !entry_is_backed(driver, id, *entry))
                        violated(driver, "a TLB of gpu%u holds 0x%" PRIx64 ", which is not mapped",
                                 id - UMSIM_GPU(0), tlb_entry_address(*entry));
            }
}

static void check_ledger(Driver *driver, UmsimProcessor gpu)
{
    const GpuMemory *memory = &driver->memories[gpu];
    uint64_t resident_bytes = 0, frames = 0;
    for (guint i = 0; i < driver->blocks->len; i++) {
        const UmsimBlock *block = driver->blocks->pdata[i];
        resident_bytes += bytes_of(driver, block->sides[gpu].resident);
        frames += check_frames(driver, block, gpu);
    }
    if (memory->bytes_in - memory->bytes_out != resident_bytes)
        violated(driver,
                 "gpu%u took in %" PRIu64 " bytes and gave up %" PRIu64 ", but holds %" PRIu64,
                 gpu - UMSIM_GPU(0), memory->bytes_in, memory->bytes_out, resident_bytes);
    if (frames != memory->filled)
        violated(driver, "gpu%u counts %" PRIu64 " frames in use, but pages fill %" PRIu64,
                 gpu - UMSIM_GPU(0), memory->filled, frames);
}

static void check_links(Driver *driver, uint64_t since_ps)
{
    const GPtrArray *links = driver->machine->topology->links;
    for (guint i = 0; i < links->len; i++) {
        const Link *link = links->pdata[i];
        for (int side = 0; side < 2; side++) {
            const Channel *channel = &link->channels[side];
            if (channel->payload_bytes &&
                transfer_time_ps(channel->payload_bytes, channel->peak_bandwidth) >
                    channel->wire.free_ps - since_ps)
                violated(driver, "a %s link carried more than its bandwidth allows", link->kind);
        }
    }
}

void check_everything(Driver *driver, uint64_t since_ps)
{
    for (guint i = 0; i < driver->blocks->len; i++)
        check_block(driver, driver->blocks->pdata[i]);
    UMSIM_FOR_EACH_PROCESSOR (gpu, driver->facts.gpus)
        check_ledger(driver, gpu);
    check_tlbs(driver);
    check_links(driver, since_ps);
}

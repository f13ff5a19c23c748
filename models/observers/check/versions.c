#include "models/observers/check/versions.h"

#include "models/observers/check/mappings.h"
#include "models/observers/check/violation.h"

void versions_clear(Versions *versions)
{
    for (uint32_t i = 0; i < block_table_length(&versions->blocks); i++)
        g_free(*(uint32_t **)block_table_element(&versions->blocks, i));
    block_table_clear(&versions->blocks);
    mirror_audit_free(versions->mirrors);
}

/* The version of each page's copy on the processor. UMSIM_NOWHERE has the latest that was written.
 */
static uint32_t *versions_on(const Versions *versions, const UmsimBlock *block,
                             UmsimProcessor processor)
{
    size_t pages = versions->machine->spec.geometry.pages_per_block;
    uint32_t **rows = block_table_at(&versions->blocks, block);
    if (!*rows)
        *rows = g_new0(uint32_t, (block->processor_count + 1) * pages);
    return *rows + MIN(processor, block->processor_count) * pages;
}

static void on_content_copied(void *versions, const UmsimBlock *block, UmsimProcessor from,
                              UmsimProcessor to, UmsimPages pages)
{
    const uint32_t *source = versions_on(versions, block, from);
    uint32_t *target = versions_on(versions, block, to);
    UMSIM_FOR_EACH_PAGE (page, &pages)
        target[page] = source[page];
    mirror_audit_note_copied(((Versions *)versions)->mirrors, block,
                             umsim_pages_and(pages, compact_get(block->mirrored)), to);
}

static void on_access(void *user, const UmsimAccess *access)
{
    const Versions *versions = user;
    EventQueue *queue = versions->machine->queue;
    const UmsimBlock *block = access->block;
    if (!block_has_copy(block, access->page, access->home))
        violated(queue, "processor %u accessed 0x%" PRIx64 " on processor %u, which has no copy",
                 access->requester, access->address, access->home);
    if (!umsim_pages_has(&block->populated, access->page))
        return;
    uint32_t *copy = &versions_on(versions, block, access->home)[access->page];
    uint32_t *latest = &versions_on(versions, block, UMSIM_NOWHERE)[access->page];
    if (*copy != *latest)
        violated(queue, "processor %u accessed a stale copy of 0x%" PRIx64 " on processor %u",
                 access->requester, access->address, access->home);
    if (!access->writes)
        return;
    *copy = ++*latest;
    UmsimPages mirrored = compact_get(block->mirrored);
    if (!umsim_pages_has(&mirrored, access->page))
        return;
    /* The other copies count as current until the writer's fence shows that they are not. */
    UmsimProcessors holders =
        block_copies(block, access->page) & ~UMSIM_ONLY(UMSIM_CPU) & ~UMSIM_ONLY(access->home);
    UMSIM_FOR_EACH_PROCESSOR (gpu, holders)
        versions_on(versions, block, gpu)[access->page]++;
    mirror_audit_note_write(versions->mirrors, access, holders & ~UMSIM_ONLY(access->requester));
}

static void on_store_missed(void *versions, const UmsimBlock *block, unsigned page,
                            UmsimProcessor holder)
{
    versions_on(versions, block, holder)[page]--;
}

void versions_init(Versions *versions, Machine *machine)
{
    *versions = (Versions){machine, block_table_new(sizeof(uint32_t *)),
                           mirror_audit_new(machine, on_store_missed, versions)};
}

DriverObserver versions_driver_observer(Versions *versions)
{
    return (DriverObserver){.user = versions, .on_content_copied = on_content_copied};
}

AccessObserver versions_access_observer(Versions *versions)
{
    return (AccessObserver){versions, on_access};
}

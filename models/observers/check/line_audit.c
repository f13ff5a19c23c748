#include "models/observers/check/line_audit.h"

#include "models/observers/check/violation.h"

enum { LINES_PER_GROUP = 512 };

struct LineAudit {
    const Machine *machine;
    uint32_t epoch; /* counts synchronisations, from 1 */
    uint32_t synchronised[MOST_PROCESSORS];
    /* For each line, and each GPU that has cached it: 0 if its copy is fresh, or else the epoch of
     * the first write that it missed. */
    AddressMap groups;
};

/* One for each GPU, or null if none has cached a line of the group. */
static uint32_t *missed_writes(const LineAudit *audit, uint64_t line)
{
    uint32_t *group = address_map_find(&audit->groups, line / LINES_PER_GROUP);
    return group ? group + line % LINES_PER_GROUP * audit->machine->spec.gpu_count : NULL;
}

static void on_synchronise(void *user, UmsimProcessor gpu)
{
    LineAudit *audit = user;
    audit->synchronised[gpu] = ++audit->epoch;
}

static void on_access(void *user, const UmsimAccess *access)
{
    const LineAudit *audit = user;
    const MachineSpec *spec = &audit->machine->spec;
    uint64_t first = 0, end = 0;
    if (access->writes)
        written_lines(access, spec->geometry.page_bytes, &first, &end);
    for (uint64_t line = first; line < end; line++) {
        uint32_t *missed = missed_writes(audit, line);
        for (unsigned i = 0; missed && i < spec->gpu_count; i++)
            if (!missed[i] && UMSIM_GPU(i) != access->requester)
                missed[i] = audit->epoch;
    }
}

static void on_fill(void *user, UmsimProcessor gpu, uint64_t line)
{
    LineAudit *audit = user;
    size_t counts = (size_t)LINES_PER_GROUP * audit->machine->spec.gpu_count;
    if (!missed_writes(audit, line))
        address_map_insert(&audit->groups, line / LINES_PER_GROUP, g_new0(uint32_t, counts));
    missed_writes(audit, line)[gpu_number(gpu)] = 0;
}

static void on_hit(void *user, UmsimProcessor gpu, uint64_t line)
{
    const LineAudit *audit = user;
    const uint32_t *missed = missed_writes(audit, line);
    uint32_t since = missed ? missed[gpu_number(gpu)] : 0;
    if (since && since < audit->synchronised[gpu])
        violated(audit->machine->queue, "gpu%u read a stale cached copy of 0x%" PRIx64,
                 gpu_number(gpu), line * LINE_BYTES);
}

LineAudit *line_audit_new(Machine *machine)
{
    LineAudit *audit = g_new(LineAudit, 1);
    *audit = (LineAudit){.machine = machine, .epoch = 1};
    address_map_init(&audit->groups);
    machine->remote_caches.observer = (CacheObserver){audit, on_fill, on_hit, on_synchronise};
    ports_add_observer(&machine->ports, (AccessObserver){audit, on_access});
    return audit;
}

void line_audit_free(LineAudit *audit)
{
    address_map_clear(&audit->groups, g_free);
    g_free(audit);
}

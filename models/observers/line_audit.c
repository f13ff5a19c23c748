#include "models/observers/line_audit.h"

enum { LINES_PER_GROUP = 512 };

struct LineAudit {
    Machine *machine;
    uint32_t epoch; /* counts synchronisations, from 1 */
    uint32_t synchronised[MOST_PROCESSORS];
    /* For each line, and each GPU that has cached it: 0 if its copy is fresh, or else the epoch of
     * the first write that it missed. */
    AddressMap groups;
};

LineAudit *line_audit_new(Machine *machine)
{
    LineAudit *audit = g_new(LineAudit, 1);
    *audit = (LineAudit){.machine = machine, .epoch = 1};
    address_map_init(&audit->groups);
    return audit;
}

void line_audit_free(LineAudit *audit)
{
    address_map_clear(&audit->groups, g_free);
    g_free(audit);
}

static uint32_t *missed_writes(const LineAudit *audit, uint64_t line)
{
    uint32_t *group = address_map_find(&audit->groups, line / LINES_PER_GROUP);
    return group ? group + line % LINES_PER_GROUP * audit->machine->topology->gpu_count : NULL;
}

void line_audit_synchronise(LineAudit *audit, UmsimProcessor gpu)
{
    audit->synchronised[gpu] = ++audit->epoch;
}

void line_audit_write(LineAudit *audit, UmsimProcessor writer, uint64_t line)
{
    uint32_t *missed = missed_writes(audit, line);
    for (unsigned i = 0; missed && i < audit->machine->topology->gpu_count; i++)
        if (!missed[i] && UMSIM_GPU(i) != writer)
            missed[i] = audit->epoch;
}

void line_audit_fill(LineAudit *audit, UmsimProcessor gpu, uint64_t line)
{
    size_t counts = (size_t)LINES_PER_GROUP * audit->machine->topology->gpu_count;
    if (!missed_writes(audit, line))
        address_map_insert(&audit->groups, line / LINES_PER_GROUP, g_new0(uint32_t, counts));
    missed_writes(audit, line)[gpu - UMSIM_GPU(0)] = 0;
}

void line_audit_hit(LineAudit *audit, UmsimProcessor gpu, uint64_t line)
{
    const uint32_t *missed = missed_writes(audit, line);
    uint32_t since = missed ? missed[gpu - UMSIM_GPU(0)] : 0;
    EventQueue *queue = audit->machine->queue;
    if (since && since < audit->synchronised[gpu])
        event_queue_fail(queue, SIM_ERROR_RUN,
                         "check failed at %" PRIu64
                         " ns: gpu%u read a stale cached copy of 0x%" PRIx64,
                         ps_to_ns(queue->now_ps), gpu - UMSIM_GPU(0), line * LINE_BYTES);
}

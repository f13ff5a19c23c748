#include "models/observers/check/mirror_audit.h"

#include "models/driver/state/va_block.h"

/* The stores to one line that a writer has yet to send. */
typedef struct {
    const UmsimBlock *block;
    unsigned page;
    UmsimProcessors holders;
    uint64_t latest_write; /* counted over the whole replay */
} Debt;

struct MirrorAudit {
    const MachineSpec *spec;
    MirrorMissed missed;
    void *user;
    uint64_t writes;
    GHashTable *debts[MOST_PROCESSORS]; /* of each writer, by line */
    /* By writer and holder: the value of `writes` when data last went without an address. */
    uint64_t settled_writes[MOST_PROCESSORS][MOST_PROCESSORS];
};

static Debt *debt_of(const MirrorAudit *audit, UmsimProcessor writer, uint64_t line)
{
    return g_hash_table_lookup(audit->debts[writer], GSIZE_TO_POINTER(line));
}

void mirror_audit_note_write(MirrorAudit *audit, const UmsimAccess *write, UmsimProcessors holders)
{
    uint64_t first = 0, end = 0;
    written_lines(write, audit->spec->geometry.page_bytes, &first, &end);
    for (uint64_t line = first; holders && line < end; line++) {
        Debt *debt = debt_of(audit, write->requester, line);
        if (!debt) {
            debt = g_new(Debt, 1);
            g_hash_table_insert(audit->debts[write->requester], GSIZE_TO_POINTER(line), debt);
        }
        *debt = (Debt){write->block, write->page, holders, ++audit->writes};
    }
}

static void on_store_sent(void *audit, UmsimProcessor from, UmsimProcessor to, uint64_t address)
{
    Debt *debt = debt_of(audit, from, address / LINE_BYTES);
    if (debt)
        debt->holders &= ~UMSIM_ONLY(to);
}

static void on_data_sent(void *user, UmsimProcessor from, UmsimProcessor to)
{
    MirrorAudit *audit = user;
    audit->settled_writes[from][to] = audit->writes;
}

void mirror_audit_note_copied(MirrorAudit *audit, const UmsimBlock *block, UmsimPages pages,
                              UmsimProcessor holder)
{
    uint64_t page_bytes = audit->spec->geometry.page_bytes;
    UMSIM_FOR_EACH_PROCESSOR (writer, audit->spec->gpus)
        if (g_hash_table_size(audit->debts[writer]))
            UMSIM_FOR_EACH_PAGE (page, &pages)
                for (uint64_t offset = 0; offset < page_bytes; offset += LINE_BYTES)
                    on_store_sent(audit, writer, holder,
                                  block->address + page * page_bytes + offset);
}

static void on_fence(void *user, UmsimProcessor writer)
{
    const MirrorAudit *audit = user;
    GHashTableIter debts;
    g_hash_table_iter_init(&debts, audit->debts[writer]);
    for (void *value; g_hash_table_iter_next(&debts, NULL, &value);) {
        const Debt *debt = value;
        UMSIM_FOR_EACH_PROCESSOR (holder, debt->holders)
            if (debt->latest_write > audit->settled_writes[writer][holder])
                audit->missed(audit->user, debt->block, debt->page, holder);
    }
    g_hash_table_remove_all(audit->debts[writer]);
}

MirrorAudit *mirror_audit_new(Machine *machine, MirrorMissed missed, void *user)
{
    MirrorAudit *audit = g_new(MirrorAudit, 1);
    *audit = (MirrorAudit){.spec = &machine->spec, .missed = missed, .user = user};
    UMSIM_FOR_EACH_PROCESSOR (writer, machine->spec.processors)
        audit->debts[writer] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    machine->ports.sends = (SendObserver){audit, on_store_sent, on_data_sent, on_fence};
    return audit;
}

void mirror_audit_free(MirrorAudit *audit)
{
    UMSIM_FOR_EACH_PROCESSOR (writer, audit->spec->processors)
        g_hash_table_unref(audit->debts[writer]);
    g_free(audit);
}

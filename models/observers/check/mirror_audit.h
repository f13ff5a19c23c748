/* Checks that a policy which mirrors a page sends each store to the page's other holders, by the
 * writer's next fence. A forwarded store settles its own line. Data that is sent without an address
 * could be anything, so it settles all that the writer owed that holder. */
#pragma once

#include "models/hardware/machine.h"

typedef struct MirrorAudit MirrorAudit;

/* Called at a fence for each copy that has missed a store. */
typedef void (*MirrorMissed)(void *user, const UmsimBlock *block, unsigned page,
                             UmsimProcessor holder);

MirrorAudit *mirror_audit_new(Machine *machine, MirrorMissed missed, void *user);
void mirror_audit_free(MirrorAudit *audit);

void mirror_audit_note_write(MirrorAudit *audit, const UmsimAccess *write, UmsimProcessors holders);

/* The holder has a new copy of the pages, so nothing is owed for them. */
void mirror_audit_note_copied(MirrorAudit *audit, const UmsimBlock *block, UmsimPages pages,
                              UmsimProcessor holder);

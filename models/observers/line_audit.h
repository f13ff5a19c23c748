/* For --check: no cached remote line is older than a write from before its GPU last synchronised.
 */
#pragma once

#include "models/hardware/machine.h"

LineAudit *line_audit_new(Machine *machine);
void line_audit_free(LineAudit *audit);

void line_audit_synchronise(LineAudit *audit, UmsimProcessor gpu);
void line_audit_write(LineAudit *audit, UmsimProcessor writer, uint64_t line);
void line_audit_fill(LineAudit *audit, UmsimProcessor gpu, uint64_t line);

/* Fails the run if the copy is stale. */
void line_audit_hit(LineAudit *audit, UmsimProcessor gpu, uint64_t line);

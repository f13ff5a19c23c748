/* Checks that no cached remote line is older than a write from before its GPU last synchronised. */
#pragma once

#include "models/hardware/machine.h"

typedef struct LineAudit LineAudit;

/* It observes the machine's remote caches from now on. */
LineAudit *line_audit_new(Machine *machine);
void line_audit_free(LineAudit *audit);

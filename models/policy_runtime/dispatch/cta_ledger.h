/* The CTAs of one launch that the scheduler has handed out, so that none runs twice. */
#pragma once

#include "models/hardware/engine.h"

typedef struct {
    GTree *ranges; /* CtaRange, with neighbours merged */
} CtaLedger;

CtaLedger cta_ledger_new(void);
void cta_ledger_clear(CtaLedger *ledger);

/* Returns false, and adds nothing, if any of the CTAs is there already. */
bool cta_ledger_add(CtaLedger *ledger, CtaRange range);

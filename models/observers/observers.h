/* Everything that watches one replay without changing it. */
#pragma once

#include "models/observers/check/checker.h"
#include "models/observers/link_history.h"
#include "models/observers/page_history.h"
#include "models/observers/page_use.h"
#include "models/observers/run_log.h"
#include "sim/io/timeline.h"

typedef struct {
    RunLog log;
    PageUse *page_use;
    PageHistory page_history;
    LinkHistory link_history;
    Checker *checker;   /* null without --check */
    Timeline *timeline; /* null without --timeline; the caller's */
} Observers;

Observers *observers_new(Machine *machine, Driver *driver, unsigned programs, bool checks,
                         Timeline *timeline);
void observers_free(Observers *observers);

/* Forgets the warm-up. The machine's counts must have been reset. */
void observers_restart(Observers *observers, uint64_t origin_ps);

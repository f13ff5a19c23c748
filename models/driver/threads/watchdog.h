/* Fails a replay in which the driver keeps working, but nothing gets done. */
#pragma once

#include "models/hardware/machine.h"

typedef struct {
    const Machine *machine;
    uint64_t last_progress, turns_without_progress;
} Watchdog;

/* Counts a turn of something that could spin for ever. */
void watchdog_note_turn(Watchdog *watchdog);

/* Fails the replay now, and names the pages that are being waited for. */
void watchdog_fail(const Watchdog *watchdog, const char *symptom);

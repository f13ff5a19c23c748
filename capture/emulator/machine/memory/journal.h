/* While several cores run CTAs at once, each notes the bytes that it reads and writes. If none
 * wrote what another touched, all is as if they had run in order. Otherwise the writes are undone.
 */
#pragma once

#include "capture/emulator/machine/state.h"

/* The pages as they were before any core wrote to them. */
typedef struct Originals Originals;

Originals *originals_new(void);
void originals_free(Originals *originals);

Journal *journal_new(Originals *originals);
void journal_free(Journal *journal);

/* Before the access. */
void journal_note(Journal *journal, char *memory, size_t bytes, bool writes);

bool journals_conflict(const Journal *first, const Journal *second);
void journal_undo(const Journal *journal);

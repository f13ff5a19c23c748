/* A CTA: its warps take turns, and meet at its barriers. */
#pragma once

#include "capture/emulator/machine/state.h"

typedef enum { CTA_ENDED, CTA_YIELDED, CTA_FAILED } CtaStop;

/* It can run any number of the launch's CTAs, one after another. */
Cta *cta_new(Core *core);
void cta_free(Cta *cta);

void cta_become(Cta *cta, uint64_t index);

/* Until it ends, or waits for another CTA. */
CtaStop cta_run(Cta *cta);

/* Once it has ended. */
void cta_send_ops(Cta *cta);

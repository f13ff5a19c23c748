/* Decides which rounds of one loop to leave out, and estimates what they would have cost.
 *
 * Rounds are replayed until their cost has settled. Then some are skipped, and a few more are
 * replayed as a probe. While probes agree, the gaps grow; when one does not, the replay goes on
 * until the cost has settled anew. A gap is priced between the steady costs on its two sides. */
#pragma once

#include "models/replay/repeats/settling.h"
#include "models/result/tally.h"
#include "traces/rounds.h"

typedef struct {
    uint64_t first_round, rounds;
    double first_round_ps, last_round_ps; /* those between lie on a line */
    double uncertainty_ps;
    Tally *figures; /* of all its rounds, less whatever the replay counted for them */
    guint marks_before;
} Gap;

typedef struct Skipper Skipper;

/* `counts_accesses` says that a policy does. Gaps are appended to `gaps`. */
Skipper *skipper_new(const Trace *trace, const Loop *loop, bool counts_accesses, GArray *gaps);

/* Prices the last gap, if it is still open. */
void skipper_free(Skipper *skipper);

/* Takes over the tally, from which the next round is measured. Call it before the first round, and
 * after each gap. */
void skipper_resume(Skipper *skipper, Tally *now);

/* The next round has ended. Takes over the tally. */
void skipper_end_round(Skipper *skipper, RoundCost cost, Tally *now);

/* Whether a gap begins at this round. If so, the rounds that are still running are not judged,
 * since nothing is queued behind them. */
bool skipper_plan_gap(Skipper *skipper, uint64_t round);

/* All rounds before this one have ended. Opens the planned gap, and returns its rounds. */
uint64_t skipper_open_gap(Skipper *skipper, uint64_t round, guint marks_so_far);

#include "studies/tune/search.h"

#include <string.h>

enum { POINTS_PER_RESTART = 8, DRAWS_PER_RESTART = 2000 };

typedef struct {
    const Search *search;
    GPtrArray *trials;
    GHashTable *known; /* Trial by the GBytes of its positions */
    guint evaluated, best;
    unsigned *point; /* scratch */
    GRand *random;
    GError *error;
} State;

static size_t point_bytes(const State *state)
{
    return state->search->dimensions * sizeof(unsigned);
}

static const Trial *best_trial(const State *state)
{
    return state->trials->pdata[state->best];
}

static bool can_go_on(const State *state)
{
    return !state->error && state->trials->len < state->search->most_trials;
}

/* The trial at `point`, whose cost is known after the next evaluation. Null past the budget. */
static const Trial *propose(State *state)
{
    g_autoptr(GBytes) key = g_bytes_new(state->point, point_bytes(state));
    Trial *trial = g_hash_table_lookup(state->known, key);
    if (trial || !can_go_on(state))
        return trial;
    trial = g_malloc0(sizeof *trial + point_bytes(state));
    memcpy(trial->positions, state->point, point_bytes(state));
    g_ptr_array_add(state->trials, trial);
    g_hash_table_insert(state->known, g_steal_pointer(&key), trial);
    return trial;
}

static unsigned departures(const State *state, const Trial *trial)
{
    unsigned count = 0;
    for (unsigned i = 0; i < state->search->dimensions; i++)
        count += trial->positions[i] != state->search->start[i];
    return count;
}

static bool is_better(const State *state, const Trial *a, const Trial *b)
{
    return a->cost < b->cost || (a->cost == b->cost && departures(state, a) < departures(state, b));
}

static void evaluate(State *state)
{
    const Search *search = state->search;
    if (state->error || state->evaluated == state->trials->len ||
        !search->evaluate(search->user, state->trials, state->evaluated, &state->error))
        return;
    for (; state->evaluated < state->trials->len; state->evaluated++)
        if (is_better(state, state->trials->pdata[state->evaluated], best_trial(state)))
            state->best = state->evaluated;
}

/* A stride down, a stride up, and back to the start. */
enum { MOVES = 3 };

static void propose_moves(State *state, const Trial *centre, unsigned dimension, unsigned stride,
                          const Trial **moves)
{
    unsigned here = centre->positions[dimension];
    const unsigned targets[MOVES] = {here - MIN(here, stride),
                                     MIN(here + stride, state->search->sizes[dimension] - 1),
                                     state->search->start[dimension]};
    memcpy(state->point, centre->positions, point_bytes(state));
    for (unsigned move = 0; move < MOVES; move++) {
        state->point[dimension] = stride ? targets[move] : here;
        moves[move] = propose(state);
    }
}

/* Tries each move alone, and then the good ones together. A dimension along which nothing changes
 * is given up, and one along which nothing improves gets a shorter stride. */
static void poll_around(State *state, unsigned *strides)
{
    unsigned dimensions = state->search->dimensions;
    const Trial *centre = best_trial(state);
    g_autofree const Trial **moves = g_new0(const Trial *, dimensions *MOVES);
    for (unsigned i = 0; i < dimensions; i++)
        propose_moves(state, centre, i, strides[i], moves + i * MOVES);
    evaluate(state);
    for (unsigned i = 0; i < dimensions; i++) {
        const Trial *chosen = centre;
        bool is_flat = true;
        for (unsigned move = i * MOVES; move < (i + 1) * MOVES; move++) {
            is_flat &= !moves[move] || moves[move]->cost == centre->cost;
            chosen = moves[move] && is_better(state, moves[move], chosen) ? moves[move] : chosen;
        }
        state->point[i] = chosen->positions[i];
        if (chosen == centre)
            strides[i] = is_flat ? 0 : strides[i] / 2;
    }
    propose(state);
    evaluate(state);
}

static void descend(State *state)
{
    unsigned dimensions = state->search->dimensions;
    g_autofree unsigned *strides = g_new(unsigned, dimensions);
    for (unsigned i = 0; i < dimensions; i++)
        strides[i] = MAX(state->search->sizes[i] / 3, 1);
    for (bool is_moving = true; is_moving && can_go_on(state);) {
        poll_around(state, strides);
        is_moving = false;
        for (unsigned i = 0; i < dimensions; i++)
            is_moving |= strides[i] > 0;
    }
}

/* Each point keeps about half of the best one. False when no new point turns up. */
static bool try_at_random(State *state)
{
    const Search *search = state->search;
    guint before = state->trials->len;
    for (unsigned draw = 0;
         draw < DRAWS_PER_RESTART && state->trials->len < before + POINTS_PER_RESTART; draw++) {
        for (unsigned i = 0; i < search->dimensions; i++)
            state->point[i] =
                g_rand_boolean(state->random)
                    ? best_trial(state)->positions[i]
                    : (unsigned)g_rand_int_range(state->random, 0, (gint32)search->sizes[i]);
        propose(state);
    }
    evaluate(state);
    return state->trials->len > before;
}

GPtrArray *search_run(const Search *search, guint *best, GError **error)
{
    g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree unsigned *point = g_memdup2(search->start, search->dimensions * sizeof(unsigned));
    State state = {search, trials, known, 0, 0, point, random, NULL};
    propose(&state);
    evaluate(&state);
    guint descended_to = G_MAXUINT;
    do {
        if (state.best != descended_to)
            descend(&state);
        descended_to = state.best;
    } while (can_go_on(&state) && try_at_random(&state));
    *best = state.best;
    if (!state.error)
        return g_steal_pointer(&trials);
    g_propagate_error(error, state.error);
    return NULL;
}

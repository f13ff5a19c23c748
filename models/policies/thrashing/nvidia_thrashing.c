/* Pages that bounce between processors are first throttled, so that one processor gets some work
 * done, and then pinned and mapped remotely. */
#include <umsim/policy.h>

#include <string.h>

enum { LAPSE, THRESHOLD, PIN_THRESHOLD, NAP, PIN, EPOCH, MAX_RESETS, ADAPTIVE_LAPSE };
enum { COUNT_THRASHING, COUNT_THROTTLES, COUNT_PINS };
enum { MOST_QUICK_EVENTS = 7, VOTES_TO_CHANGE_LAPSE = 32 };

#define MILLISECOND_PS UINT64_C(1000000000)
#define LARGEST_LAPSE_STEP_PS (50 * MILLISECOND_PS)
#define LAPSE_CEILING_PS (500 * MILLISECOND_PS)

typedef struct {
    uint64_t lapse_ps;
    int votes;
} State;

typedef struct {
    bool has_event, tracked, has_pinned, timer_is_set;
    UmsimProcessor last_processor;
    uint64_t last_event_ps, last_thrashing_ps, resets;
    UmsimPages thrashing, pinned;
} BlockState;

typedef struct {
    uint64_t last_event_ps, period_end_ps, unpin_ps;
    UmsimProcessors users, throttled;
    uint8_t favoured; /* a processor plus one; 0 is nobody */
    uint8_t pin_place, quick_events, throttles;
    bool has_event, has_revocations;
} PageState;

typedef struct {
    enum { HINT_NONE, HINT_THROTTLE, HINT_PIN } kind;
    UmsimProcessor place;
} Hint;

static void start(UmsimContext *context)
{
    ((State *)umsim_state(context))->lapse_ps = umsim_parameter(context, LAPSE);
}

static uint64_t lapse_ps(UmsimContext *context)
{
    return ((State *)umsim_state(context))->lapse_ps;
}

/* These keep their length when the lapse adapts. */
static uint64_t lapses_ps(UmsimContext *context, unsigned parameter)
{
    return umsim_parameter(context, parameter) * umsim_parameter(context, LAPSE);
}

static void reset_pages(UmsimContext *context, UmsimBlock *block, UmsimPages pages)
{
    BlockState *state = umsim_block_state(context, block);
    pages = umsim_pages_and(pages, state->thrashing);
    UMSIM_FOR_EACH_PAGE (page, &pages) {
        *(PageState *)umsim_page_state(context, block, page) = (PageState){0};
    }
    state->thrashing = umsim_pages_without(state->thrashing, pages);
    state->pinned = umsim_pages_without(state->pinned, pages);
}

static void note_page_event(UmsimContext *context, UmsimBlock *block, unsigned page,
                            UmsimProcessor processor, bool is_revocation)
{
    BlockState *state = umsim_block_state(context, block);
    PageState *info = umsim_page_state(context, block, page);
    uint64_t now_ps = umsim_now_ps(context);
    bool had_event = info->has_event, quick = now_ps - info->last_event_ps <= lapse_ps(context);
    info->users |= UMSIM_ONLY(processor);
    info->last_event_ps = now_ps;
    info->has_event = true;
    if (had_event && quick) {
        if (info->quick_events < MOST_QUICK_EVENTS)
            info->quick_events++;
        if (info->quick_events < umsim_parameter(context, THRESHOLD))
            return;
        umsim_count(context, COUNT_THRASHING, !umsim_pages_has(&state->thrashing, page));
        umsim_pages_add(&state->thrashing, page);
        info->has_revocations |= is_revocation;
        state->last_thrashing_ps = now_ps;
    } else if (umsim_pages_has(&state->thrashing, page) && !umsim_pages_has(&state->pinned, page)) {
        reset_pages(context, block, umsim_pages_range(page, page + 1));
    }
}

/* Pages are tracked only once two processors have followed each other closely in the block. */
static void note_event(UmsimContext *context, UmsimBlock *block, UmsimPages pages,
                       UmsimProcessor processor, bool is_revocation)
{
    BlockState *state = umsim_block_state(context, block);
    uint64_t now_ps = umsim_now_ps(context);
    state->tracked |= state->has_event && processor != state->last_processor &&
                      now_ps - state->last_event_ps <= lapse_ps(context);
    state->has_event = true;
    state->last_processor = processor;
    state->last_event_ps = now_ps;
    if (state->tracked)
        UMSIM_FOR_EACH_PAGE (page, &pages)
            note_page_event(context, block, page, processor, is_revocation);
}

static void on_move(UmsimContext *context, const UmsimMove *move)
{
    if (move->cause == UMSIM_CAUSE_EVICTION || move->from == UMSIM_NOWHERE)
        return;
    const BlockState *state = umsim_block_state(context, move->block);
    UmsimPages unpinned = umsim_pages_without(move->pages, state->pinned);
    bool is_read_mostly =
        umsim_advice_of(move->block, umsim_pages_next(&move->pages, 0))->read_mostly;
    if (move->duplicated || is_read_mostly || move->cause == UMSIM_CAUSE_EXPLICIT ||
        move->cause == UMSIM_CAUSE_POLICY)
        reset_pages(context, move->block, move->pages);
    else if (umsim_pages_any(unpinned))
        note_event(context, move->block, unpinned, move->to, false);
}

static void on_revocation(UmsimContext *context, const UmsimRevocation *revocation)
{
    note_event(context, revocation->block, revocation->pages, revocation->loser, true);
}

/* The driver compares its signed tally with an unsigned limit, so any negative tally grows the
 * lapse too. That looks accidental, but it is what runs. */
static void vote_on_lapse(UmsimContext *context, uint64_t gap_ps)
{
    State *state = umsim_state(context);
    state->votes += gap_ps >= state->lapse_ps ? 1 : -1;
    if (state->votes >= 0 && state->votes < VOTES_TO_CHANGE_LAPSE)
        return;
    uint64_t eighth_ps = state->lapse_ps / 8;
    if (state->lapse_ps < LAPSE_CEILING_PS)
        state->lapse_ps += eighth_ps < LARGEST_LAPSE_STEP_PS ? eighth_ps : LARGEST_LAPSE_STEP_PS;
    else if (state->votes > 0)
        state->lapse_ps -= eighth_ps;
    state->votes /= 2;
}

static bool all_reach(UmsimContext *context, UmsimProcessors users, UmsimProcessor home)
{
    return !(users & ~umsim_can_reach(context, home));
}

static Hint pin_at(UmsimProcessor place)
{
    return (Hint){HINT_PIN, place};
}

static Hint choose_hint(UmsimContext *context, const UmsimFault *fault, unsigned page,
                        const PageState *info, bool pinned)
{
    const Hint none = {HINT_NONE, 0}, throttle = {HINT_THROTTLE, 0};
    UmsimProcessor requester = fault->requester, preferred = fault->advice->preferred;
    UmsimProcessor closest = umsim_closest_copy(context, fault->block, page, requester);
    bool favoured = info->favoured == requester + 1;
    if (pinned && info->has_revocations && !favoured)
        return throttle;
    if (all_reach(context, info->users, preferred))
        return pin_at(preferred);
    if (!(info->users & UMSIM_ONLY(preferred)) &&
        !(info->users & ~umsim_fast_to(context, closest))) {
        if (closest != UMSIM_CPU || !all_reach(context, info->users, requester))
            return pin_at(closest);
        return requester == UMSIM_CPU ? none : pin_at(requester);
    }
    if (pinned && requester == preferred)
        return info->pin_place == requester || favoured ? pin_at(requester) : throttle;
    if (pinned && favoured) {
        if (all_reach(context, info->users, requester))
            return pin_at(requester);
        return pin_at(all_reach(context, info->users, closest) ? closest : UMSIM_CPU);
    }
    if (pinned && umsim_can_reach(context, info->pin_place) & UMSIM_ONLY(requester))
        return pin_at(info->pin_place);
    if (!favoured)
        return throttle;
    return info->throttles >= umsim_parameter(context, PIN_THRESHOLD) ? pin_at(requester) : none;
}

/* Each period favours one processor, and never the same one twice running. */
static void join_period(UmsimContext *context, PageState *info, UmsimProcessor requester)
{
    uint8_t mark = (uint8_t)(requester + 1);
    info->users |= UMSIM_ONLY(requester);
    if (umsim_now_ps(context) >= info->period_end_ps) {
        info->period_end_ps = umsim_now_ps(context) + lapses_ps(context, NAP);
        info->favoured = info->favoured == mark ? 0 : mark;
    } else if (!info->favoured) {
        info->favoured = mark;
    }
}

static Hint hint_for(UmsimContext *context, const UmsimFault *fault, unsigned page, PageState *info,
                     bool pinned)
{
    UmsimProcessors requester = UMSIM_ONLY(fault->requester);
    uint64_t now_ps = umsim_now_ps(context);
    if (info->throttled & requester) {
        if (now_ps < info->period_end_ps && info->favoured != fault->requester + 1)
            return (Hint){HINT_THROTTLE, 0};
        info->throttled &= ~requester;
        if (!info->throttled)
            info->period_end_ps = 0;
    }
    if (umsim_parameter(context, ADAPTIVE_LAPSE))
        vote_on_lapse(context, now_ps - info->last_event_ps);
    if (!pinned && now_ps - info->last_event_ps > lapse_ps(context))
        return (Hint){HINT_NONE, 0};
    join_period(context, info, fault->requester);
    return choose_hint(context, fault, page, info, pinned);
}

static void pin_page(UmsimContext *context, UmsimFault *fault, unsigned page, PageState *info,
                     UmsimProcessor place)
{
    BlockState *state = umsim_block_state(context, fault->block);
    /* A pin that is new, or that moves the page, ends the period and frees those who wait. */
    if (!umsim_pages_has(&state->pinned, page) ||
        !(umsim_copies(fault->block, page) & UMSIM_ONLY(place))) {
        info->throttled = 0;
        info->period_end_ps = 0;
    }
    if (!umsim_pages_has(&state->pinned, page)) {
        umsim_count(context, COUNT_PINS, 1);
        umsim_pages_add(&state->pinned, page);
        state->has_pinned = true;
        info->unpin_ps = umsim_now_ps(context) + lapses_ps(context, PIN);
        if (umsim_parameter(context, PIN) && !state->timer_is_set)
            umsim_set_timer(context, lapses_ps(context, PIN), fault->block_address);
        state->timer_is_set = true;
    }
    info->pin_place = (uint8_t)place;
    info->throttles = 0;
    fault->destination[page] = (uint8_t)place;
    fault->sharers |= info->users;
    umsim_pages_add(&fault->pinned, page);
}

static void throttle_page(UmsimContext *context, UmsimFault *fault, unsigned page, PageState *info,
                          bool pinned)
{
    if (!(info->throttled & UMSIM_ONLY(fault->requester))) {
        umsim_count(context, COUNT_THROTTLES, 1);
        info->throttled |= UMSIM_ONLY(fault->requester);
        if (!pinned && info->throttles < UINT8_MAX)
            info->throttles++;
    }
    umsim_pages_add(&fault->throttled, page);
    if (info->period_end_ps > fault->retry_ps)
        fault->retry_ps = info->period_end_ps;
}

static void forget_if_quiet(UmsimContext *context, UmsimBlock *block, BlockState *state)
{
    if (!umsim_pages_any(state->thrashing) || state->has_pinned ||
        state->resets >= umsim_parameter(context, MAX_RESETS) ||
        umsim_now_ps(context) - state->last_thrashing_ps <= lapses_ps(context, EPOCH))
        return;
    memset(umsim_page_state(context, block, 0), 0,
           umsim_machine(context)->pages_per_block * sizeof(PageState));
    *state = (BlockState){.resets = state->resets + 1};
}

static void throttle(UmsimContext *context, UmsimFault *fault)
{
    if (fault->advice->kind == UMSIM_MEMORY_SYSTEM)
        return;
    BlockState *state = umsim_block_state(context, fault->block);
    forget_if_quiet(context, fault->block, state);
    fault->contended = state->thrashing;
    UmsimPages pages = umsim_pages_and(umsim_pages_and(fault->pages, state->thrashing),
                                       umsim_populated(fault->block));
    UMSIM_FOR_EACH_PAGE (page, &pages) {
        PageState *info = umsim_page_state(context, fault->block, page);
        bool pinned = umsim_pages_has(&state->pinned, page);
        Hint hint = hint_for(context, fault, page, info, pinned);
        if (hint.kind == HINT_PIN)
            pin_page(context, fault, page, info, hint.place);
        else if (hint.kind == HINT_THROTTLE)
            throttle_page(context, fault, page, info, pinned);
    }
}

/* One timer per block, set for whichever of its pins ends next. */
static void on_timer(UmsimContext *context, uint64_t block_address)
{
    UmsimBlock *block = umsim_block_at(context, block_address);
    BlockState *state = umsim_block_state(context, block);
    uint64_t now_ps = umsim_now_ps(context), next_ps = UINT64_MAX;
    UmsimPages expired = {{0}};
    UMSIM_FOR_EACH_PAGE (page, &state->pinned) {
        const PageState *info = umsim_page_state(context, block, page);
        if (info->unpin_ps <= now_ps)
            umsim_pages_add(&expired, page);
        else if (info->unpin_ps < next_ps)
            next_ps = info->unpin_ps;
    }
    UMSIM_FOR_EACH_PROCESSOR (processor, umsim_machine(context)->gpus | UMSIM_ONLY(UMSIM_CPU)) {
        UmsimPages remote =
            umsim_pages_without(umsim_mapped(block, processor), umsim_resident(block, processor));
        umsim_act(context, UMSIM_UNMAP_REMOTE, block, umsim_pages_and(expired, remote), processor);
    }
    reset_pages(context, block, expired);
    state->timer_is_set = next_ps != UINT64_MAX;
    if (state->timer_is_set)
        umsim_set_timer(context, next_ps - now_ps, block_address);
}

const UmsimPolicy nvidia_thrashing_policy = {
    UMSIM_POLICY_HEADER,
    .name = "nvidia-thrashing",
    .summary = "Throttles processors that fight over a page, then pins it and maps it remotely",
    .paper = "NVIDIA open-gpu-kernel-modules 595.45.04, uvm_perf_thrashing.c",
    .parameters =
        (const UmsimParameter[]){
            {"lapse", UMSIM_TIME, "500us", 1000000, 1000 * MILLISECOND_PS,
             "Largest gap between related events"},
            {"threshold", UMSIM_COUNT, "3", 1, MOST_QUICK_EVENTS,
             "Quick events that mark a page as thrashing"},
            {"pin_threshold", UMSIM_COUNT, "10", 1, UINT8_MAX, "Throttles before a page is pinned"},
            {"nap", UMSIM_COUNT, "1", 1, 100, "Throttling period, in lapses"},
            {"pin", UMSIM_COUNT, "300", 0, 1000000, "Lifetime of a pin, in lapses; 0 is for ever"},
            {"epoch", UMSIM_COUNT, "2000", 1, 1000000,
             "Quiet time after which a block forgets, in lapses"},
            {"max_resets", UMSIM_COUNT, "4", 0, 1000000, "Times that a block may forget"},
            {"adaptive_lapse", UMSIM_SWITCH, "on", 0, 1,
             "The lapse adapts to the gaps seen, at the default lapse; unless set, on from "
             "driver.release 590"},
            {0},
        },
    .counters = (const char *const[]){"thrashing_pages", "throttles", "pins", NULL},
    .state_bytes = sizeof(State),
    .block_state_bytes = sizeof(BlockState),
    .page_state_bytes = sizeof(PageState),
    .start = start,
    .throttle = throttle,
    .on_move = on_move,
    .on_revocation = on_revocation,
    .on_timer = on_timer,
};

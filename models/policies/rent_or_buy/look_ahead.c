/* Read-ahead, as in a file system: each decision on an allocation doubles the number of blocks
 * beyond it that get the same treatment in the background. Actions cannot be withdrawn, so only a
 * few are queued at a time, each chosen from the state of that moment. */
#include "rent_or_buy.h"

enum { MOST_PENDING_ACTIONS = 3, MOST_SKIPPED_BLOCKS = 64, TICKS_PER_MOVE = 6 };

/* False if there was nothing to do. */
static bool treat_block(UmsimContext *context, Stream *stream, UmsimBlock *block)
{
    UmsimProcessor gpu = stream->gpu;
    RentedBlock *state = umsim_block_state(context, block);
    UmsimPages populated = umsim_populated(block);
    umsim_charge_steps(context, 1);
    if (state->is_left_alone)
        return false;
    if (stream->kind == STREAM_MAPS) {
        UmsimPages unmapped = umsim_pages_without(populated, umsim_mapped(block, gpu));
        umsim_act(context, UMSIM_MAP, block, unmapped, gpu);
        return umsim_pages_any(unmapped);
    }
    UmsimPages missing = umsim_pages_without(umsim_paged(block), stream->kind == STREAM_POPULATES
                                                                     ? populated
                                                                     : umsim_resident(block, gpu));
    bool may_evict = stream->kind != STREAM_FILLS;
    bool is_anothers = umsim_pages_any(pages_on_peers(context, block, gpu)) ||
                       (state->payers && !(state->payers & UMSIM_ONLY(gpu)));
    if (is_anothers || !(may_evict || room_for_block(context, block, gpu) == gpu)) {
        stream->end_address = 0;
        return false;
    }
    if (!umsim_pages_any(missing))
        return false;
    state->must_fit = !may_evict;
    state->users = state->payers | stream->users;
    umsim_act(context, UMSIM_MOVE, block, missing, gpu);
    umsim_count(context, BLOCKS_AHEAD, 1);
    return true;
}

static void advance(UmsimContext *context, Stream *stream)
{
    for (unsigned skipped = 0;
         skipped < MOST_SKIPPED_BLOCKS && stream->next_address < stream->end_address; skipped++) {
        UmsimBlock *block = umsim_block_at(context, stream->next_address);
        stream->next_address += UMSIM_BLOCK_BYTES;
        if (treat_block(context, stream, block)) {
            stream->blocks_left--;
            return;
        }
    }
    stream->blocks_left = 0;
}

static void set_timer(UmsimContext *context, RentOrBuy *state, uint64_t delay_ps)
{
    if (!state->timer_is_set)
        umsim_set_timer(context, delay_ps, 0);
    state->timer_is_set = true;
}

void rent_advance_streams(UmsimContext *context, uint64_t tag)
{
    (void)tag;
    RentOrBuy *state = umsim_state(context);
    state->timer_is_set = false;
    bool is_held_up = false;
    for (unsigned idle = 0; idle++ < MOST_STREAMS;) {
        Stream *stream = &state->streams[state->next_stream++ % MOST_STREAMS];
        if (!stream->blocks_left)
            continue;
        if (umsim_pending_actions_of(context, stream->gpu) >= MOST_PENDING_ACTIONS) {
            is_held_up = true;
        } else {
            advance(context, stream);
            idle = 0;
        }
    }
    if (is_held_up)
        set_timer(context, state, umsim_parameter(context, MOVE_OVERHEAD) / TICKS_PER_MOVE);
}

/* The GPU's stream in the allocation, or else the one with least left to do. */
static Stream *stream_for(RentOrBuy *state, const UmsimFault *fault)
{
    Stream *spare = state->streams;
    for (Stream *stream = spare; stream < state->streams + MOST_STREAMS; stream++) {
        if (stream->gpu == fault->requester && stream->allocation == fault->allocation->index)
            return stream;
        if (stream->blocks_left < spare->blocks_left)
            spare = stream;
    }
    return spare;
}

void rent_look_ahead(UmsimContext *context, const UmsimFault *fault, StreamKind kind)
{
    RentOrBuy *state = umsim_state(context);
    RentedAllocation *allocation = umsim_allocation_state(context, fault->allocation);
    const UmsimMachine *machine = umsim_machine(context);
    uint64_t most = umsim_parameter(context, LOOK_AHEAD);
    uint64_t capacity = umsim_frame_capacity(context, fault->requester) * machine->pages_per_frame /
                        machine->pages_per_block;
    /* What is evicted for blocks that are not wanted yet stays under a quarter of the memory. */
    if ((kind == STREAM_SWAPS || kind == STREAM_POPULATES) && 4 * most >= capacity)
        most = capacity ? (capacity - 1) / 4 : 0;
    unsigned window = allocation->window ? 2 * allocation->window : 1;
    if (kind != STREAM_MAPS)
        allocation->window = window < most ? window : (unsigned)most;
    *stream_for(state, fault) = (Stream){
        .kind = kind,
        .gpu = fault->requester,
        .users = ((RentedBlock *)umsim_block_state(context, fault->block))->payers |
                 UMSIM_ONLY(fault->requester),
        .allocation = fault->allocation->index,
        .next_address = fault->block_address + UMSIM_BLOCK_BYTES,
        .end_address = fault->allocation->address + fault->allocation->bytes,
        .blocks_left = kind == STREAM_MAPS ? (unsigned)most : allocation->window,
    };
    set_timer(context, state, 0);
}

void rent_end_streams(UmsimContext *context, const UmsimAllocation *allocation)
{
    RentOrBuy *state = umsim_state(context);
    for (Stream *stream = state->streams; stream < state->streams + MOST_STREAMS; stream++)
        if (stream->allocation == allocation->index)
            stream->blocks_left = 0;
}

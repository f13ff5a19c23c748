#include "capture/emulator/machine/warp/collectives.h"

#include "capture/emulator/machine/memory/atomics.h"
#include "capture/emulator/machine/warp/matrices.h"
#include "capture/emulator/machine/warp/paths.h"

/* What the lanes that take part have offered. The others' values, which PTX leaves open, are 0. */
typedef struct {
    uint32_t lanes, values[WARP_LANES];
} Exchange;

static uint32_t members_of(const Warp *warp, const Action *action)
{
    const uint32_t *masks = warp_operand(warp, action, 0);
    uint32_t lanes = warp->path.lanes, members = lanes;
    FOR_EACH_LANE (lane)
        members |= masks[lane] & -(uint32_t) !!(lanes & lane_bits[lane]);
    return members & warp->live_lanes;
}

static void offer(const Warp *warp, const Action *action, Exchange *exchange)
{
    exchange->lanes |= warp->path.lanes;
    row_blend(exchange->values, warp_operand(warp, action, action->operand_count > 1), false,
              warp->path.lanes);
}

static void shuffle(const Warp *warp, const Action *action, const Exchange *exchange,
                    uint32_t *restrict values, uint32_t *restrict are_valid)
{
    const uint32_t *amounts = warp_operand(warp, action, 2),
                   *limits = warp_operand(warp, action, 3);
    Collective mode = action->variant;
    int32_t sources[WARP_LANES];
    for (int32_t lane = 0; lane < WARP_LANES; lane++) {
        int32_t amount = amounts[lane] & 31, segment = limits[lane] >> 8 & 31;
        int32_t first = lane & segment, last = first | ((int32_t)(limits[lane] & 31) & ~segment);
        int32_t source = mode == COLLECTIVE_SHUFFLE_UP          ? lane - amount
                         : mode == COLLECTIVE_SHUFFLE_DOWN      ? lane + amount
                         : mode == COLLECTIVE_SHUFFLE_BUTTERFLY ? lane ^ amount
                                                                : first | (amount & ~segment);
        bool is_valid = mode == COLLECTIVE_SHUFFLE_UP ? source >= last : source <= last;
        sources[lane] = is_valid ? source : lane;
        are_valid[lane] = -(uint32_t)is_valid;
    }
    FOR_EACH_LANE (lane)
        values[lane] = exchange->values[sources[lane]];
}

static uint32_t reduce(const Action *action, const Exchange *exchange, uint32_t members)
{
    uint64_t result = members ? exchange->values[__builtin_ctz(members)] : 0;
    FOR_EACH_BIT (lane, members & (members - 1))
        result = (uint32_t)atomic_result(action->reduction, action->type_class, sizeof(uint32_t),
                                         result, exchange->values[lane]);
    return (uint32_t)result;
}

static void complete(Warp *warp, const Action *action, const Exchange *exchange)
{
    const uint32_t *masks = warp_operand(warp, action, 0);
    uint32_t results[2][WARP_LANES];
    switch (action->variant) {
    case COLLECTIVE_MEET:
        return;
    case COLLECTIVE_MATRIX:
        matrices_multiply(warp, action);
        return;
    case COLLECTIVE_BALLOT: {
        uint32_t ballot = lanes_where(exchange->values);
        FOR_EACH_LANE (lane)
            results[0][lane] = ballot & masks[lane];
        break;
    }
    case COLLECTIVE_MATCH:
        FOR_EACH_LANE (lane) {
            uint32_t equal = 0;
            FOR_EACH_LANE (other)
                equal |= lane_bits[other] &
                         -(uint32_t)(exchange->values[other] == exchange->values[lane]);
            results[0][lane] = equal & masks[lane] & exchange->lanes;
        }
        break;
    case COLLECTIVE_REDUCE:
        FOR_EACH_LANE (lane)
            results[0][lane] = lane && masks[lane] == masks[lane - 1]
                                   ? results[0][lane - 1]
                                   : reduce(action, exchange, masks[lane] & exchange->lanes);
        break;
    default:
        shuffle(warp, action, exchange, results[0], results[1]);
    }
    for (unsigned i = 0; i < action->result_count; i++)
        result_end(warp, action, i, results[i], false);
}

bool collective_try(Warp *warp, const Action *action)
{
    if (warp->waiting_count && members_of(warp, action) != warp->path.lanes)
        return false;
    Exchange exchange = {0};
    offer(warp, action, &exchange);
    complete(warp, action, &exchange);
    return true;
}

/* A mask of the waiting paths. */
static uint32_t paths_to_release(Warp *warp)
{
    uint32_t members[WARP_LANES] = {0}, deserted = 0;
    for (unsigned i = 0; i < warp->waiting_count; i++)
        if (warp->waiting[i].state == PATH_AT_COLLECTIVE) {
            paths_enter(warp, warp->waiting[i]);
            members[i] = members_of(warp, warp->path.step->action);
        }
    for (unsigned i = 0; i < warp->waiting_count; i++) {
        uint32_t alike = 0, lanes = 0;
        for (unsigned other = 0; members[i] && other < warp->waiting_count; other++)
            if (members[other] == members[i]) {
                alike |= 1U << other;
                lanes |= warp->waiting[other].lanes;
            }
        if (alike && lanes == members[i])
            return alike;
        deserted = deserted ? deserted : alike;
    }
    return paths_lanes_in(warp, PATH_PARKED) ? 0 : deserted;
}

bool collective_release(Warp *warp)
{
    uint32_t released = paths_lanes_in(warp, PATH_AT_COLLECTIVE) ? paths_to_release(warp) : 0;
    Exchange exchange = {0};
    FOR_EACH_BIT (i, released) {
        paths_enter(warp, warp->waiting[i]);
        offer(warp, warp->path.step->action, &exchange);
    }
    FOR_EACH_BIT (i, released) {
        paths_enter(warp, warp->waiting[i]);
        complete(warp, warp->waiting[i].step++->action, &exchange);
        warp->waiting[i].state = PATH_READY;
    }
    return released;
}

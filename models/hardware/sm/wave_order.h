/* The order in which one round of a wave goes to the SMs. Both engines draw it alike. */
#pragma once

#include "sim/random.h"

/* Draws the SM for this turn from those that `order` has left from there on. */
static inline uint32_t wave_order_draw(uint32_t *order, uint32_t turn, uint32_t count,
                                       Random *random)
{
    uint32_t pick = turn + hash_reduce((uint32_t)random_next(random), count - turn);
    uint32_t sm = order[pick];
    order[pick] = order[turn];
    order[turn] = sm;
    return sm;
}

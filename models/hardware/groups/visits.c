#include "models/hardware/groups/visits.h"

static uint64_t without_lowest(uint64_t bits, unsigned count)
{
    for (; count && bits; count--)
        bits &= bits - 1;
    return bits;
}

static uint64_t take_bits(uint64_t bits, unsigned skipped, unsigned count)
{
    bits = without_lowest(bits, skipped);
    return bits - without_lowest(bits, count);
}

static uint64_t rotate_right(uint64_t bits, unsigned by)
{
    return bits >> by % 64 | bits << (64 - by) % 64;
}

/* The CTAs' shares are spread evenly over the touch's pages, from the first that was visited. They
 * may overlap, and together they cover all. */
static uint64_t pages_of_cta(const Touch *touch, uint64_t pages, unsigned cta, unsigned *count)
{
    unsigned total = count_bits(pages), sharers = count_bits(touch->ctas);
    unsigned rank = count_bits(touch->ctas & ((UINT64_C(1) << cta) - 1));
    *count = CLAMP(touch->pages_per_cta, (total + sharers - 1) / sharers, total);
    if (*count == total)
        return pages;
    return take_bits(pages, (rank * (total - *count) + (sharers - 1) / 2) / (sharers - 1), *count);
}

static uint64_t pages_of_visit(Lane *lane, const Touch *touch, uint64_t pages_left)
{
    unsigned origin = page_in_span(touch->address), count = 0;
    uint64_t left = rotate_right(pages_left, origin);
    uint64_t own = pages_of_cta(touch, rotate_right(touch->pages, origin), lane->index, &count);
    unsigned each = touch->pages_per_visit,
             visits = MAX(touch->visits_per_cta, (count + each - 1) / each);
    if (lane->visit >= visits || !(own & left))
        return 0;
    own = without_lowest(own, lane->visit * count / visits);
    lane->has_more_visits |= lane->visit + 1U < visits && own & left;
    return rotate_right(take_bits(own, 0, each) & left, 64 - origin);
}

uint64_t lane_find_visit(Lane *lane)
{
    const Group *group = lane->group;
    const Step *step = group->cursor.step;
    uint32_t end = lane->is_past_loads ? step->touch_count : step->load_count;
    for (;;) {
        for (lane->touch = MAX(lane->touch, group->first_left); lane->touch < end; lane->touch++) {
            const Touch *touch = &step->touches[lane->touch];
            uint64_t left = group->pages_left[lane->touch];
            uint64_t pages =
                left && touch->ctas >> lane->index & 1 ? pages_of_visit(lane, touch, left) : 0;
            if (pages)
                return pages;
        }
        if (!lane->has_more_visits)
            return 0;
        lane->has_more_visits = false;
        lane->visit++;
        lane->touch = lane->is_past_loads ? step->load_count : 0;
    }
}

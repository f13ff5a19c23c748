#include "models/hardware/groups/visits.h"

void lanes_begin(Group *group, uint32_t end)
{
    const Step *step = group->cursor.step;
    uint32_t all = UINT32_MAX >> (MOST_CTAS_PER_GROUP - step->ctas),
             alike = end > step->load_count ? step->load_count : 0;
    while (alike < end && step->touches[alike].ctas == all)
        alike++;
    group->lanes_end = end;
    group->lane_count = alike == end ? 1 : (uint8_t)step->ctas;
    for (unsigned i = 0; i < group->lane_count; i++)
        group->lanes[i] = (Lane){.ctas = alike == end ? all : 1U << i, .touch = group->first_left};
}

static uint64_t lowest_bits(unsigned count)
{
    return UINT64_MAX >> (64 - count);
}

static uint64_t rotate_right(uint64_t bits, unsigned by)
{
    return bits >> by % 64 | bits << (64 - by) % 64;
}

/* Those of the pages whose rank is in the set. */
static uint64_t pages_of_ranks(uint64_t pages, uint64_t ranks)
{
    if (!(pages & (pages + 1)))
        return pages & ranks;
    uint64_t chosen = 0;
    for (; ranks && pages; ranks >>= 1, pages &= pages - 1)
        chosen |= ranks & 1 ? pages & -pages : 0;
    return chosen;
}

/* Pages are ranked from the first that was visited. The CTAs' shares are spread evenly over them:
 * they may overlap, and together they cover all. */
static Visit visit_of(Lane *lane, const Touch *touch, uint64_t pages_left)
{
    unsigned total = umsim_count_bits(touch->pages), sharers = umsim_count_bits(touch->ctas);
    unsigned share = CLAMP(touch->pages_per_cta, (total + sharers - 1) / sharers, total);
    unsigned each = MIN(touch->pages_per_visit, share),
             visits = MAX(touch->visits_per_cta, (share + each - 1) / each);
    if (lane->visit >= visits)
        return (Visit){0};
    unsigned first = umsim_count_bits(touch->ctas & ((lane->ctas & -lane->ctas) - 1));
    unsigned ctas = lane->ctas == touch->ctas ? sharers : 1;
    unsigned pitch = share == total ? 0 : ((total - share) << 16) / (sharers - 1);
    unsigned done = lane->visit ? lane->visit * share / visits : 0;
    uint64_t starts = 0;
    for (unsigned rank = first; rank < first + (pitch ? ctas : 1); rank++)
        starts |= UINT64_C(1) << ((rank * pitch + (1 << 15)) >> 16);
    uint64_t now = 0, later = 0;
    FOR_EACH_BIT (start, starts) {
        now |= lowest_bits(MIN(each, share - done)) << (start + done);
        later |= lowest_bits(share - done) << (start + done);
    }
    unsigned origin = page_in_span(touch->address);
    uint64_t pages = rotate_right(touch->pages, origin), left = rotate_right(pages_left, origin);
    if (!lane->has_more_visits && lane->visit + 1U < visits)
        lane->has_more_visits = pages_of_ranks(pages, later) & left;
    return (Visit){rotate_right(pages_of_ranks(pages, now) & left, 64 - origin),
                   ctas == 1 ? 1 : MAX(1, ctas * each / umsim_count_bits(now))};
}

Visit lane_find_visit(const Group *group, Lane *lane, bool counts_all)
{
    const Step *step = group->cursor.step;
    uint32_t first = !counts_all                           ? group->first_left
                     : group->lanes_end > step->load_count ? step->load_count
                                                           : 0;
    for (;;) {
        for (lane->touch = MAX(lane->touch, first); lane->touch < group->lanes_end; lane->touch++) {
            const Touch *touch = &step->touches[lane->touch];
            uint64_t left = group->pages_left[lane->touch];
            if (!(touch->ctas & lane->ctas) || (!left && !counts_all))
                continue;
            Visit visit = left ? visit_of(lane, touch, left)
                               : (Visit){0, lane->visit < touch->visits_per_cta};
            if (counts_all ? visit.ctas_per_page : visit.pages)
                return visit;
        }
        if (!lane->has_more_visits)
            return (Visit){0};
        *lane = (Lane){.ctas = lane->ctas, .visit = lane->visit + 1};
    }
}

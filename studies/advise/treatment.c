#include "studies/advise/treatment.h"

/* A call costs about as much as faulting this much in. */
#define LEAST_REPEATED_PREFETCH_BYTES (128 * KIB)

enum { MOST_PARTS_PER_GPU = 4, LINES_SEARCHED = 256, PAGE_BYTES = 4096 };

const char *const treatment_names[TREATMENTS] = {
    "none", "prefetch", "prefetch-each-launch", "read-mostly", "place-and-map", "keep-on-host"};

typedef struct {
    Stretch stretch;
    int place;
} Part;

Room room_new(unsigned gpus, uint64_t capacity_blocks)
{
    return (Room){gpus, capacity_blocks, {0}, g_hash_table_new(NULL, NULL)};
}

void room_clear(Room *room)
{
    g_hash_table_unref(room->blocks);
}

/* Returns how far into the stretch the GPU has room. */
static uint64_t room_take(Room *room, int gpu, const Usage *usage, Stretch stretch)
{
    uint64_t base = usage->item->range.address;
    for (uint64_t at = stretch.first; at < stretch.end;
         at = ((base + at) | (UMSIM_BLOCK_BYTES - 1)) + 1 - base) {
        void *key =
            GSIZE_TO_POINTER((base + at) / UMSIM_BLOCK_BYTES * TRACE_MOST_GPUS + (unsigned)gpu);
        if (!g_hash_table_contains(room->blocks, key) && room->taken[gpu] == room->capacity)
            return at;
        room->taken[gpu] += g_hash_table_add(room->blocks, key) ? 1 : 0;
    }
    return stretch.end;
}

static int main_user(const Usage *usage, uint64_t piece, unsigned gpus)
{
    const float *traffic = usage->traffic + piece * gpus;
    unsigned most = 0;
    for (unsigned gpu = 1; gpu < gpus; gpu++)
        most = traffic[gpu] > traffic[most] ? gpu : most;
    return traffic[most] > 0 ? (int)most : NO_GPU;
}

/* Data that all use alike is dealt out evenly, so that no GPU's links carry it all. */
static void deal_evenly(GArray *parts, const Usage *usage)
{
    Stretch all = {g_array_index(parts, Part, 0).stretch.first,
                   g_array_index(parts, Part, parts->len - 1).stretch.end};
    uint64_t users = (uint64_t)__builtin_popcount(usage->gpus), at = all.first;
    uint64_t share =
        divide_up(all.end - all.first, users * usage->piece_bytes) * usage->piece_bytes;
    g_array_set_size(parts, 0);
    FOR_EACH_BIT (gpu, usage->gpus) {
        g_array_append_vals(parts, &(Part){{at, MIN(at + share, all.end)}, (int)gpu}, at < all.end);
        at += share;
    }
}

/* From the first byte used to the last, by the GPU with the most traffic. */
static GArray *divide_by_user(const Usage *usage, unsigned gpus)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(Part));
    for (uint64_t piece = 0; piece < usage->pieces; piece++) {
        Part part = {{piece * usage->piece_bytes,
                      MIN((piece + 1) * usage->piece_bytes, usage->item->range.bytes)},
                     main_user(usage, piece, gpus)};
        Part *last = parts->len ? &g_array_index(parts, Part, parts->len - 1) : NULL;
        if (part.place != NO_GPU && last && last->place == part.place)
            last->stretch.end = part.stretch.end;
        else if (part.place != NO_GPU)
            g_array_append_val(parts, part);
    }
    if (parts->len > MOST_PARTS_PER_GPU * gpus)
        deal_evenly(parts, usage);
    return parts;
}

static void advise(Hints *hints, HintKind kind, Stretch stretch, int place)
{
    if (stretch.end > stretch.first)
        hints_add(hints, (Hint){.kind = kind,
                                .offset = stretch.first,
                                .bytes = stretch.end - stretch.first,
                                .place = place});
}

/* It joins an earlier line if their launches are evenly spaced. */
static void prefetch(Hints *hints, Stretch stretch, int place, uint64_t launch, bool is_after)
{
    Hint hint = {.kind = HINT_PREFETCH,
                 .offset = stretch.first,
                 .bytes = stretch.end - stretch.first,
                 .place = place,
                 .is_after = is_after,
                 .first_launch = launch,
                 .last_launch = launch,
                 .launch_step = 1};
    for (guint i = hints->lines->len, searched = 0;
         hint_at(hints, --i)->kind == HINT_PREFETCH && searched++ < LINES_SEARCHED;) {
        Hint *old = hint_at(hints, i);
        if (old->offset != hint.offset || old->bytes != hint.bytes || old->place != place ||
            old->is_after != is_after)
            continue;
        if (old->first_launch == old->last_launch && launch > old->last_launch)
            old->launch_step = launch - old->last_launch;
        if (launch == old->last_launch + old->launch_step)
            old->last_launch = launch;
        if (launch == old->last_launch)
            return;
    }
    hints_add(hints, hint);
}

static Stretch whole_pages(const Usage *usage, Stretch stretch)
{
    return (Stretch){
        stretch.first / PAGE_BYTES * PAGE_BYTES,
        MIN(divide_up(stretch.end, PAGE_BYTES) * PAGE_BYTES, usage->item->range.bytes)};
}

static bool is_worth_a_call(Stretch stretch)
{
    return stretch.end >= stretch.first + LEAST_REPEATED_PREFETCH_BYTES;
}

/* Each part goes out before its GPU's first launch, and makes the round trip that the CPU causes.
 */
static void prefetch_parts(Hints *hints, const Usage *usage, const GArray *parts)
{
    uint32_t started = 0;
    for (guint i = 0, earlier = 0; i < usage->uses->len; i++) {
        const Use *use = &g_array_index(usage->uses, Use, i);
        Stretch taken = whole_pages(usage, use->from_cpu);
        if (i && use[-1].launch < use->launch)
            earlier = i;
        if (earlier && earlier == i && is_worth_a_call(taken))
            prefetch(hints, taken, HINT_PLACE_CPU, use[-1].launch, true);
        bool is_first = !(started >> use->gpu & 1);
        started |= UINT32_C(1) << use->gpu;
        for (guint k = 0; k < parts->len; k++) {
            const Part *part = &g_array_index(parts, Part, k);
            Stretch lost = {MAX(part->stretch.first, taken.first),
                            MIN(part->stretch.end, taken.end)};
            if (part->place == (int)use->gpu && (is_first || is_worth_a_call(lost)))
                prefetch(hints, is_first ? part->stretch : lost, part->place, use->launch, false);
        }
    }
}

static void prefetch_each_use(Hints *hints, const Usage *usage)
{
    for (guint i = 0; i < usage->uses->len; i++) {
        const Use *use = &g_array_index(usage->uses, Use, i);
        Stretch touched = whole_pages(usage, use->touched);
        if (i && use[-1].launch < use->launch && is_worth_a_call(use->from_cpu))
            prefetch(hints, whole_pages(usage, use->from_cpu), HINT_PLACE_CPU, use[-1].launch,
                     true);
        if (!i || is_worth_a_call(touched))
            prefetch(hints, touched, (int)use->gpu, use->launch, false);
    }
}

static GArray *divide_into_copies(const Usage *usage)
{
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(Part));
    FOR_EACH_BIT (gpu, usage->gpus) {
        Stretch all = {UINT64_MAX, 0};
        for (guint i = 0; i < usage->uses->len; i++) {
            const Use *use = &g_array_index(usage->uses, Use, i);
            if (use->gpu == gpu)
                all = (Stretch){MIN(all.first, use->touched.first), MAX(all.end, use->touched.end)};
        }
        g_array_append_vals(parts, &(Part){whole_pages(usage, all), (int)gpu}, 1);
    }
    return parts;
}

/* Cuts the parts down to what fits. Returns whether any was cut. */
static bool leave_overflow_on_host(Hints *hints, const Usage *usage, GArray *parts, Room *room)
{
    bool overflows = false;
    for (guint i = 0; i < parts->len; i++) {
        Part *part = &g_array_index(parts, Part, i);
        uint64_t end = room_take(room, part->place, usage, part->stretch);
        overflows |= end < part->stretch.end;
        advise(hints, HINT_PREFERRED, (Stretch){end, part->stretch.end}, HINT_PLACE_CPU);
        part->stretch.end = end;
        part->place = end > part->stretch.first ? part->place : HINT_PLACE_CPU;
    }
    return overflows;
}

void treatment_add_hints(Hints *hints, const Usage *usage, Treatment treatment, Room *room)
{
    if (treatment == TREAT_NOT)
        return;
    const char *name = usage->item->name;
    bool name_fits_a_line =
        name && g_regex_match_simple("^[^\\s]([^\\r\\n]*[^\\s])?\\z", name, 0, 0);
    Stretch whole = {0, usage->item->range.bytes};
    guint first_line = hints->lines->len;
    hints_add(hints, (Hint){.kind = HINT_ALLOCATION,
                            .order = usage->order,
                            .nth = usage->nth,
                            .same_size = usage->same_size,
                            .has_same_size = true,
                            .bytes = whole.end,
                            .name = name_fits_a_line ? name : NULL});
    g_autoptr(GArray) parts = treatment == TREAT_REPLICATE ? divide_into_copies(usage)
                                                           : divide_by_user(usage, room->gpus);
    bool is_mapped = treatment == TREAT_KEEP_ON_HOST;
    if (treatment == TREAT_KEEP_ON_HOST)
        advise(hints, HINT_PREFERRED, whole, HINT_PLACE_CPU);
    else if (treatment == TREAT_REPLICATE)
        advise(hints, HINT_READ_MOSTLY, whole, 0);
    else if (treatment == TREAT_PLACE)
        is_mapped = leave_overflow_on_host(hints, usage, parts, room) || usage->is_shared;
    FOR_EACH_BIT (gpu, is_mapped ? usage->gpus : 0)
        advise(hints, HINT_ACCESSED_BY, whole, (int)gpu);
    if (treatment == TREAT_PREFETCH_EACH)
        prefetch_each_use(hints, usage);
    else if (treatment != TREAT_KEEP_ON_HOST)
        prefetch_parts(hints, usage, parts);
    for (guint i = first_line; i < hints->lines->len; i++)
        hint_at(hints, i)->launch_count = usage->launch_count;
}

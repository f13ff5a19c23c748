#include "models/hardware/summary/visit_log.h"

#include <string.h>

enum { FIRST_CAPACITY = 64, MOST_ACCESSES = 64 };

/* In `order`, this bit marks a visit that returns to a page. */
#define RETURNS (UINT32_C(1) << 31)

typedef struct TouchHistory {
    uint64_t cta_pages; /* that `cta` has asked for so far */
    uint32_t cta;
    uint32_t visit; /* one more than the index of the latest merged one */
} TouchHistory;

void visit_log_grow(VisitLog *log)
{
    log->capacity = MAX(FIRST_CAPACITY, 2 * log->capacity);
    log->visits = g_renew(LoggedVisit, log->visits, log->capacity);
}

void visit_merger_clear(VisitMerger *merger)
{
    g_free(merger->visits);
    g_free(merger->order);
    g_free(merger->page_counts);
    g_free(merger->touches);
}

static void make_room(VisitMerger *merger, const VisitLog *log, uint32_t touch_count)
{
    if (log->count > merger->capacity) {
        merger->capacity = log->capacity;
        merger->visits = g_renew(Visit, merger->visits, merger->capacity);
        merger->order = g_renew(uint32_t, merger->order, merger->capacity);
        merger->page_counts = g_renew(uint32_t, merger->page_counts, merger->capacity);
    }
    if (touch_count > merger->touch_capacity) {
        merger->touch_capacity = 2 * touch_count;
        merger->touches = g_renew(TouchHistory, merger->touches, merger->touch_capacity);
    }
    memset(merger->touches, 0, touch_count * sizeof(TouchHistory));
}

static uint32_t access_of(Visitor by)
{
    return MIN(by.access, MOST_ACCESSES - 1);
}

static bool note_return(TouchHistory *touch, const LoggedVisit *visit)
{
    uint64_t known = touch->cta == visit->by.cta ? touch->cta_pages : 0;
    touch->cta = visit->by.cta;
    touch->cta_pages = known | visit->pages;
    return known & visit->pages;
}

/* A counting sort, by strand and then by access. */
static void sort_log(VisitMerger *merger, const VisitLog *log)
{
    const LoggedVisit *visits = log->visits;
    uint32_t strands = 0, accesses = 0, starts[MOST_STRANDS * MOST_ACCESSES + 1];
    for (uint32_t i = 0; i < log->count; i++) {
        strands = MAX(strands, visits[i].by.strand + 1U);
        accesses = MAX(accesses, access_of(visits[i].by) + 1);
    }
    memset(starts, 0, (strands * accesses + 1) * sizeof *starts);
    for (uint32_t i = 0; i < log->count; i++)
        starts[visits[i].by.strand * accesses + access_of(visits[i].by) + 1]++;
    for (uint32_t slot = 1; slot < strands * accesses; slot++)
        starts[slot] += starts[slot - 1];
    for (uint32_t i = 0; i < log->count; i++)
        merger->order[starts[visits[i].by.strand * accesses + access_of(visits[i].by)]++] =
            i | (note_return(&merger->touches[visits[i].touch], &visits[i]) ? RETURNS : 0);
}

ALWAYS_INLINE uint32_t count_pages(uint64_t pages)
{
    return pages & (pages - 1) ? umsim_count_bits(pages) : 1;
}

ALWAYS_INLINE uint8_t mean_of(uint32_t sum, uint32_t count)
{
    return (uint8_t)CLAMP(count == 1 ? sum : (sum + count / 2) / count, 1, UINT8_MAX);
}

/* Merges the sorted visits from `*next` on that belong to one access. Returns the new count. */
static uint32_t merge_access(VisitMerger *merger, const VisitLog *log, uint32_t *next,
                             uint32_t count)
{
    Visitor first = log->visits[merger->order[*next] & ~RETURNS].by;
    uint32_t start = count;
    for (; *next < log->count; ++*next) {
        const LoggedVisit *logged = &log->visits[merger->order[*next] & ~RETURNS];
        if (logged->by.strand != first.strand || access_of(logged->by) != access_of(first))
            break;
        TouchHistory *touch = &merger->touches[logged->touch];
        uint32_t pages = count_pages(logged->pages);
        if (touch->visit <= start) {
            merger->page_counts[count] = 0;
            merger->visits[count] = (Visit){.touch = logged->touch, .strand = first.strand};
            touch->visit = ++count;
        }
        Visit *visit = &merger->visits[touch->visit - 1];
        uint8_t lines = mean_of(logged->lines, pages);
        merger->page_counts[touch->visit - 1] += pages;
        visit->pages |= logged->pages;
        visit->lines = MAX(visit->lines, lines);
        visit->flags |= (merger->order[*next] & RETURNS ? VISIT_RETURNS : 0) |
                        (logged->by.is_scattered ? VISIT_IS_SCATTERED : 0);
    }
    for (uint32_t i = start; i < count; i++)
        merger->visits[i].ctas =
            mean_of(merger->page_counts[i], count_pages(merger->visits[i].pages));
    merger->visits[count - 1].flags |= VISIT_ENDS_ACCESS;
    return count;
}

Visits merge_visits(VisitMerger *merger, const VisitLog *log, uint32_t touch_count)
{
    if (!log->count)
        return (Visits){0};
    make_room(merger, log, touch_count);
    sort_log(merger, log);
    uint32_t count = 0;
    for (uint32_t next = 0; next < log->count;)
        count = merge_access(merger, log, &next, count);
    return (Visits){merger->visits, merger->visits + count};
}

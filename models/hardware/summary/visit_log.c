#include "models/hardware/summary/visit_log.h"

#include <string.h>

enum { FIRST_CAPACITY = 64 };

void visit_log_grow(VisitLog *log)
{
    log->capacity = MAX(FIRST_CAPACITY, 2 * log->capacity);
    log->visits = g_renew(LoggedVisit, log->visits, log->capacity);
}

void visit_merger_clear(VisitMerger *merger)
{
    g_free(merger->sorted);
    g_free(merger->visits);
    g_free(merger->latest);
}

static void make_room(VisitMerger *merger, const VisitLog *log, uint32_t touch_count)
{
    if (log->count > merger->capacity) {
        merger->capacity = log->capacity;
        merger->sorted = g_renew(LoggedVisit, merger->sorted, merger->capacity);
        merger->visits = g_renew(Visit, merger->visits, merger->capacity);
    }
    if (touch_count > merger->touch_capacity) {
        merger->touch_capacity = 2 * touch_count;
        merger->latest = g_renew(uint32_t, merger->latest, merger->touch_capacity);
    }
    memset(merger->latest, 0, touch_count * sizeof *merger->latest);
}

/* A counting sort by access. It leaves a log that is in order where it is. */
static const LoggedVisit *sort_log(const VisitLog *log, LoggedVisit *sorted)
{
    const LoggedVisit *visits = log->visits;
    uint32_t starts[MOST_STRANDS * MOST_ACCESSES], last = 0, accesses = 0;
    bool is_in_order = true;
    for (uint32_t i = 0; i < log->count; i++) {
        is_in_order &= visits[i].access >= last;
        last = MAX(last, visits[i].access);
        accesses = MAX(accesses, visits[i].access % MOST_ACCESSES + 1U);
    }
    if (is_in_order)
        return visits;
    for (uint32_t strand = 0; strand <= last; strand += MOST_ACCESSES)
        memset(starts + strand, 0, accesses * sizeof *starts);
    for (uint32_t i = 0; i < log->count; i++)
        starts[visits[i].access]++;
    for (uint32_t strand = 0, sum = 0; strand <= last; strand += MOST_ACCESSES)
        for (uint32_t *start = starts + strand; start < starts + strand + accesses; start++) {
            sum += *start;
            *start = sum - *start;
        }
    for (uint32_t i = 0; i < log->count; i++)
        sorted[starts[visits[i].access]++] = visits[i];
    return sorted;
}

/* Leaves one entry in `merger->sorted` for each access and touch, and returns their number. */
static uint32_t merge_equals(VisitMerger *merger, const LoggedVisit *visits, uint32_t count)
{
    LoggedVisit *merged = merger->sorted;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *latest = &merger->latest[visits[i].touch];
        if (*latest && merged[*latest - 1].access == visits[i].access) {
            logged_visit_add(&merged[*latest - 1], visits[i]);
        } else {
            merged[kept] = visits[i];
            *latest = ++kept;
        }
    }
    return kept;
}

Visits merge_visits(VisitMerger *merger, const VisitLog *log, uint32_t touch_count)
{
    if (!log->count)
        return (Visits){0};
    make_room(merger, log, touch_count);
    uint32_t count = merge_equals(merger, sort_log(log, merger->sorted), log->count);
    for (uint32_t i = 0; i < count; i++) {
        const LoggedVisit *visit = &merger->sorted[i];
        bool is_last = i + 1 == count || visit[1].access != visit->access;
        merger->visits[i] = (Visit){visit->pages,
                                    visit->touch,
                                    (uint8_t)(visit->access / MOST_ACCESSES),
                                    mean_for_a_page(visit->asked_pages, count_pages(visit->pages)),
                                    visit->lines,
                                    (uint8_t)(visit->flags | (is_last ? VISIT_ENDS_ACCESS : 0))};
    }
    return (Visits){merger->visits, merger->visits + count};
}

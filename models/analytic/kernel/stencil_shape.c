#include "models/analytic/kernel/stencil_shape.h"

#include <stdlib.h>

enum { MOST_POINTS = 1024, MOST_DISTANCES = 1 << 16 };

/* Cells at the domain's edges lack some neighbours, and a cell may need a coefficient too. */
#define MOST 0.75

typedef struct {
    GArray *loads; /* their addresses, since the last store */
    bool has_stored, has_stepped;
} WarpHistory;

typedef struct {
    int64_t bytes; /* first, to be its own key */
    uint64_t loads, stores, last_store;
} Distance;

typedef struct {
    uint64_t cta, loads, stores;
    WarpHistory warps[MOST_WARPS_PER_CTA];
    GHashTable *distances;
} Survey;

static void count_store(Survey *survey, uint64_t address, GArray *loads)
{
    survey->stores++;
    for (guint i = 0; i < loads->len; i++) {
        Distance fresh = {.bytes = (int64_t)(g_array_index(loads, uint64_t, i) - address)};
        Distance *distance = g_hash_table_lookup(survey->distances, &fresh);
        if (!distance && g_hash_table_size(survey->distances) == MOST_DISTANCES)
            continue;
        if (!distance)
            g_hash_table_add(survey->distances, distance = g_memdup2(&fresh, sizeof fresh));
        distance->loads++;
        distance->stores += distance->last_store != survey->stores;
        distance->last_store = survey->stores;
    }
    g_array_set_size(loads, 0);
}

/* Only the first step is read, since the arrays change places in the next. */
static void survey_ops(void *user, uint64_t cta, uint32_t warp, OpSpan ops)
{
    Survey *survey = user;
    for (WarpHistory *old = survey->warps;
         cta != survey->cta && old < survey->warps + MOST_WARPS_PER_CTA; old++)
        if (old->loads)
            *old = (WarpHistory){g_array_set_size(old->loads, 0), false, false};
    survey->cta = cta;
    WarpHistory *history = &survey->warps[warp];
    history->loads = history->loads ? history->loads : g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (const TraceOp *op = ops.next; op != ops.end && !history->has_stepped; op++) {
        history->has_stepped =
            history->has_stored && (op->kind == OP_BAR || op->kind == OP_GRIDBAR);
        if (!op_is_access(op))
            continue;
        /* The middle still tells neighbours in a row apart once they are rounded to sectors. */
        uint64_t address =
            op->has_runs ? op->runs->start + op->runs->bytes / 2 : op->address + op->size / 2;
        history->has_stored |= op->kind != OP_READ;
        survey->loads += op->kind == OP_READ;
        if (op->kind != OP_READ)
            count_store(survey, address, history->loads);
        else if (history->loads->len < MOST_POINTS)
            g_array_append_val(history->loads, address);
    }
}

static int compare_distances(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* The fixed distances that have another within `span_bytes`, ascending. */
static GArray *find_points(const Survey *survey, double span_bytes)
{
    g_autoptr(GArray) fixed = g_array_new(FALSE, FALSE, sizeof(int64_t));
    GHashTableIter all;
    g_hash_table_iter_init(&all, survey->distances);
    for (Distance *distance; g_hash_table_iter_next(&all, (void **)&distance, NULL);)
        if ((double)distance->stores >= MOST * (double)survey->stores)
            g_array_append_val(fixed, distance->bytes);
    g_array_sort(fixed, compare_distances);
    GArray *points = g_array_new(FALSE, FALSE, sizeof(int64_t));
    const int64_t *bytes = (const int64_t *)(void *)fixed->data;
    for (guint i = 0; i < fixed->len; i++)
        if ((i && (double)(bytes[i] - bytes[i - 1]) <= span_bytes) ||
            (i + 1 < fixed->len && (double)(bytes[i + 1] - bytes[i]) <= span_bytes))
            g_array_append_val(points, bytes[i]);
    return points;
}

static uint64_t loads_near(const Survey *survey, const GArray *points)
{
    uint64_t loads = 0;
    GHashTableIter all;
    g_hash_table_iter_init(&all, survey->distances);
    for (Distance *distance; g_hash_table_iter_next(&all, (void **)&distance, NULL);) {
        bool is_near = false;
        for (guint i = 0; i < points->len && !is_near; i++)
            is_near = llabs(distance->bytes - g_array_index(points, int64_t, i)) <= SECTOR_BYTES;
        loads += is_near ? distance->loads : 0;
    }
    return loads;
}

bool stencil_recognise(const KernelBody *body, double domain_bytes, bool *is_stencil,
                       GError **error)
{
    g_autoptr(GHashTable) distances =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autofree Survey *survey = g_new0(Survey, 1);
    survey->distances = distances;
    bool readable = body_visit(body, survey_ops, survey, error);
    g_autoptr(GArray) points = find_points(survey, domain_bytes / 2);
    *is_stencil = points->len && (double)loads_near(survey, points) >= MOST * (double)survey->loads;
    for (int warp = 0; warp < MOST_WARPS_PER_CTA; warp++)
        g_clear_pointer(&survey->warps[warp].loads, g_array_unref);
    return readable;
}

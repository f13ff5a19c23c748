#include "models/hardware/summary/store.h"

#include "models/hardware/summary/summariser.h"
#include "sim/io/disk_cache.h"

#define CACHE_FOLDER "summaries"

/* A smaller kernel is summarised in less time than a file takes to open. */
enum { FEWEST_ACCESSES_TO_CACHE = 256 };

static bool find_key(const KernelBody *body, const SummaryShape *shape, Fingerprint *key)
{
    if ((body->counts.items && body->counts.accesses < FEWEST_ACCESSES_TO_CACHE) ||
        !disk_cache_is_on() || !body_fingerprint(body, key))
        return false;
    fingerprint_add_bytes(key, shape, sizeof *shape);
    return true;
}

static Summary *fetch_or_make(const KernelBody *body, const SummaryShape *shape, GError **error)
{
    Fingerprint key = {0};
    bool has_key = find_key(body, shape, &key);
    Blob cached = has_key ? disk_cache_get(CACHE_FOLDER, key) : (Blob){0};
    if (cached.data)
        return summary_open(cached);
    Summary *summary = summarise(body, shape, error);
    if (summary && has_key)
        disk_cache_put(CACHE_FOLDER, key, &summary->blob);
    return summary;
}

static int compare_shape(const void *summary, const void *shape)
{
    return memcmp(&((const Summary *)summary)->totals.shape, shape, sizeof(SummaryShape));
}

const Summary *summary_of(const KernelBody *body, const SummaryShape *shape, GError **error)
{
    BodyMemo *memo = body->memo;
    g_mutex_lock(&memo->lock);
    const GSList *kept = g_slist_find_custom(memo->summaries, shape, compare_shape);
    Summary *summary = kept ? kept->data : fetch_or_make(body, shape, error);
    memo->free_summary = (GDestroyNotify)summary_free;
    if (summary && !kept)
        memo->summaries = g_slist_prepend(memo->summaries, summary);
    g_mutex_unlock(&memo->lock);
    return summary;
}

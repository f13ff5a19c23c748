#include "traces/import/regrouper.h"

#include "sim/engine/address_map.h"
#include "sim/io/spill_array.h"

#include <string.h>

enum {
    FULL_GROUP_BYTES = 16 << 10,
    GROUP_OVERHEAD_BYTES = 256, /* the group, its string's first buffer, and its table slots */
    READ_BUFFER_BYTES = 2 * (FULL_GROUP_BYTES + LARGEST_REGROUPED_RECORD_BYTES),
};

typedef struct {
    WarpKey key;
    GString *records;
    uint64_t order; /* among its warp's groups; the one still growing is last */
} Group;

typedef struct {
    WarpKey key;
    uint64_t bytes;
} SegmentHeader;

/* A sorted stretch of the spill, and a window on it. */
typedef struct {
    uint64_t start, end;
    uint64_t next;
    uint64_t buffer_start, buffer_end;
    uint8_t *buffer;
    Segment segment;
} Batch;

struct Regrouper {
    size_t batch_bytes, held_bytes;
    GPtrArray *groups;
    AddressMap growing_groups;
    Group *latest;
    size_t latest_length; /* how much of it held_bytes counts */
    SpillArray spill;
    GPtrArray *batches;
    GPtrArray *merging; /* the unfinished batches; the last holds the current segment */
};

static void free_group(void *data)
{
    g_string_free(((Group *)data)->records, TRUE);
    g_free(data);
}

static void free_batch(void *data)
{
    g_free(((Batch *)data)->buffer);
    g_free(data);
}

Regrouper *regrouper_new(size_t batch_bytes)
{
    Regrouper *regrouper = g_new0(Regrouper, 1);
    regrouper->batch_bytes = batch_bytes;
    regrouper->groups = g_ptr_array_new_with_free_func(free_group);
    address_map_init(&regrouper->growing_groups);
    spill_array_init(&regrouper->spill, 1);
    regrouper->batches = g_ptr_array_new_with_free_func(free_batch);
    regrouper->merging = g_ptr_array_new();
    return regrouper;
}

void regrouper_free(Regrouper *regrouper)
{
    g_ptr_array_unref(regrouper->merging);
    g_ptr_array_unref(regrouper->batches);
    spill_array_clear(&regrouper->spill);
    address_map_clear(&regrouper->growing_groups, NULL);
    g_ptr_array_unref(regrouper->groups);
    g_free(regrouper);
}

static int compare_keys(const WarpKey *a, uint64_t a_order, const WarpKey *b, uint64_t b_order)
{
    if (a->kernel != b->kernel)
        return a->kernel < b->kernel ? -1 : 1;
    if (a->cta != b->cta)
        return a->cta < b->cta ? -1 : 1;
    if (a->warp != b->warp)
        return a->warp < b->warp ? -1 : 1;
    return (a_order > b_order) - (a_order < b_order);
}

static int compare_groups(const void *a, const void *b)
{
    const Group *left = *(Group *const *)a, *right = *(Group *const *)b;
    return compare_keys(&left->key, left->order, &right->key, right->order);
}

static bool write_batch(Regrouper *regrouper, GError **error)
{
    if (!regrouper->groups->len)
        return true;
    Batch *batch = g_new0(Batch, 1);
    g_ptr_array_add(regrouper->batches, batch);
    batch->start = regrouper->spill.length;
    g_ptr_array_sort(regrouper->groups, compare_groups);
    for (guint i = 0; i < regrouper->groups->len; i++) {
        const Group *group = regrouper->groups->pdata[i];
        SegmentHeader header = {group->key, group->records->len};
        if (!spill_array_append(&regrouper->spill, &header, sizeof header, error) ||
            !spill_array_append(&regrouper->spill, group->records->str, header.bytes, error))
            return false;
    }
    batch->end = regrouper->spill.length;
    g_ptr_array_set_size(regrouper->groups, 0);
    address_map_clear(&regrouper->growing_groups, NULL);
    address_map_init(&regrouper->growing_groups);
    regrouper->latest = NULL;
    regrouper->held_bytes = 0;
    return true;
}

static Group *add_group(Regrouper *regrouper, const WarpKey *key)
{
    Group *group = g_new(Group, 1);
    *group = (Group){*key, g_string_new(NULL), UINT64_MAX};
    g_ptr_array_add(regrouper->groups, group);
    regrouper->held_bytes += GROUP_OVERHEAD_BYTES;
    return group;
}

static Group *growing_group(Regrouper *regrouper, const WarpKey *key)
{
    if (regrouper->latest && !memcmp(&regrouper->latest->key, key, sizeof *key))
        return regrouper->latest;
    for (uint64_t hash = hash_mix(key->cta ^ key->kernel << 20) + key->warp;; hash++) {
        Group *group = address_map_find(&regrouper->growing_groups, hash);
        if (!group) {
            group = add_group(regrouper, key);
            address_map_insert(&regrouper->growing_groups, hash, group);
        }
        if (!memcmp(&group->key, key, sizeof *key))
            return group;
    }
}

GString *regrouper_record(Regrouper *regrouper, const WarpKey *key, GError **error)
{
    /* A string's buffer is up to twice its length. */
    if (regrouper->latest)
        regrouper->held_bytes += 2 * (regrouper->latest->records->len - regrouper->latest_length);
    if (regrouper->held_bytes >= regrouper->batch_bytes && !write_batch(regrouper, error))
        return NULL;
    Group *group = growing_group(regrouper, key);
    if (group->records->len >= FULL_GROUP_BYTES) {
        Group *full = add_group(regrouper, key);
        GString *empty = full->records;
        *full = (Group){*key, group->records, regrouper->groups->len};
        group->records = empty;
    }
    regrouper->latest = group;
    regrouper->latest_length = group->records->len;
    return group->records;
}

static const uint8_t *take(const Regrouper *regrouper, Batch *batch, size_t size, GError **error)
{
    if (batch->next + size > batch->buffer_end) {
        size_t filled = MIN(READ_BUFFER_BYTES, batch->end - batch->next);
        if (!spill_array_read(&regrouper->spill, batch->next, filled, batch->buffer, error))
            return NULL;
        batch->buffer_start = batch->next;
        batch->buffer_end = batch->next + filled;
    }
    batch->next += size;
    return batch->buffer + (batch->next - size - batch->buffer_start);
}

/* Reads the batch's next segment, if any, and puts the batch in its place among those merging.
 * Batches cover stretches of time, so that place is usually the last. */
static bool merge_next(Regrouper *regrouper, Batch *batch, GError **error)
{
    if (batch->next == batch->end)
        return true;
    SegmentHeader header;
    const uint8_t *bytes = take(regrouper, batch, sizeof header, error);
    if (!bytes)
        return false;
    memcpy(&header, bytes, sizeof header);
    bytes = take(regrouper, batch, header.bytes, error);
    if (!bytes)
        return false;
    batch->segment = (Segment){header.key, {bytes, bytes + header.bytes, false}};
    guint place = regrouper->merging->len;
    for (; place; place--) {
        const Batch *other = regrouper->merging->pdata[place - 1];
        if (compare_keys(&header.key, batch->start, &other->segment.key, other->start) < 0)
            break;
    }
    g_ptr_array_insert(regrouper->merging, (gint)place, batch);
    return true;
}

bool regrouper_rewind(Regrouper *regrouper, GError **error)
{
    if (!write_batch(regrouper, error))
        return false;
    g_ptr_array_set_size(regrouper->merging, 0);
    for (guint i = 0; i < regrouper->batches->len; i++) {
        Batch *batch = regrouper->batches->pdata[i];
        batch->buffer = g_realloc(batch->buffer, READ_BUFFER_BYTES);
        batch->next = batch->buffer_end = batch->start;
        if (!merge_next(regrouper, batch, error))
            return false;
    }
    return true;
}

bool regrouper_advance(Regrouper *regrouper, GError **error)
{
    GPtrArray *merging = regrouper->merging;
    return merge_next(regrouper, g_ptr_array_steal_index(merging, merging->len - 1), error);
}

const Segment *regrouper_current(const Regrouper *regrouper)
{
    const GPtrArray *merging = regrouper->merging;
    return merging->len ? &((const Batch *)merging->pdata[merging->len - 1])->segment : NULL;
}

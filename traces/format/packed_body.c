#include "traces/format/packed_body.h"

#include "traces/format/read_ahead.h"

#include <string.h>

/* Chunks that nobody is reading are kept up to this size, for the CTAs and warps that follow. */
#define IDLE_CHUNK_BUDGET_BYTES (4 * MIB)

enum { FEWEST_CHUNKS_FOR_A_THREAD = 4 };

typedef struct {
    Chunk chunk;
    size_t position; /* in the index */
    size_t bytes;
    uint32_t users;
    int64_t unread; /* of its warps, and of its CTAs that have none */
    GList idle_link;
} LoadedChunk;

typedef struct {
    BodyReader base;
    const PackedBody *body;
    RecordReader *records;
    ReadAhead *ahead;     /* may be null */
    LoadedChunk **loaded; /* by position */
    GQueue idle;
    size_t idle_bytes;
} PackedReader;

typedef struct {
    LoadedChunk *chunk;
    const ChunkWarp *ops; /* null once the warp has no more */
    bool delivered;
} WarpCursor;

typedef struct {
    CtaReader base;
    PackedReader *reader;
    uint64_t cta;
    WarpCursor cursors[];
} PackedCta;

static const ChunkIndexEntry *entry_at(const PackedReader *reader, size_t position)
{
    return &g_array_index(reader->body->index, ChunkIndexEntry, position);
}

static void unload(PackedReader *reader, LoadedChunk *loaded)
{
    reader->loaded[loaded->position] = NULL;
    chunk_clear(&loaded->chunk);
    g_free(loaded);
}

static bool fail_malformed(PackedReader *reader, size_t position)
{
    return record_fail(reader->body->file, entry_at(reader, position)->offset,
                       "the chunk is malformed, or is not the one that the index names",
                       &reader->base.error);
}

bool packed_body_decode(const PackedBody *body, RecordReader *records, size_t position,
                        Chunk *chunk, GError **error)
{
    const Record *record =
        record_read(records, g_array_index(body->index, ChunkIndexEntry, position).offset, error);
    return record && record->tag == RECORD_CHUNK &&
           chunk_decode(record->content, body->warps_per_cta, chunk);
}

static bool decode(PackedReader *reader, size_t position, Chunk *chunk)
{
    size_t next = position + 1;
    bool is_taken = reader->ahead && read_ahead_take(reader->ahead, position, chunk);
    if (reader->ahead && next < reader->body->index->len && !reader->loaded[next])
        read_ahead_ask(reader->ahead, next);
    return is_taken ||
           packed_body_decode(reader->body, reader->records, position, chunk, &reader->base.error);
}

static LoadedChunk *load(PackedReader *reader, size_t position)
{
    const ChunkIndexEntry *entry = entry_at(reader, position);
    LoadedChunk *loaded = g_new0(LoadedChunk, 1);
    Chunk *chunk = &loaded->chunk;
    loaded->position = position;
    loaded->idle_link.data = loaded;
    if (!decode(reader, position, chunk) || chunk->ctas[0].cta != entry->first_cta ||
        chunk->ctas[chunk->cta_count - 1].cta != entry->last_cta) {
        unload(reader, loaded);
        fail_malformed(reader, position);
        return NULL;
    }
    loaded->bytes = chunk->op_count * sizeof(TraceOp) + chunk->run_count * sizeof(TraceRun) +
                    chunk->warp_count * sizeof(ChunkWarp) + chunk->cta_count * sizeof(ChunkCta);
    for (uint32_t i = 0; i < chunk->cta_count; i++)
        loaded->unread += MAX(1, chunk->ctas[i].warp_count);
    reader->loaded[position] = loaded;
    return loaded;
}

static LoadedChunk *acquire(PackedReader *reader, size_t position)
{
    if (reader->base.error)
        return NULL;
    LoadedChunk *loaded = reader->loaded[position];
    if (loaded && !loaded->users) {
        g_queue_unlink(&reader->idle, &loaded->idle_link);
        reader->idle_bytes -= loaded->bytes;
    }
    if (!loaded)
        loaded = load(reader, position);
    if (loaded)
        loaded->users++;
    return loaded;
}

static void trim_idle(PackedReader *reader, guint keep_chunks, size_t keep_bytes)
{
    while (reader->idle.length > keep_chunks && reader->idle_bytes > keep_bytes) {
        LoadedChunk *oldest = g_queue_pop_head_link(&reader->idle)->data;
        reader->idle_bytes -= oldest->bytes;
        unload(reader, oldest);
    }
}

static void set_aside(PackedReader *reader, LoadedChunk *loaded)
{
    /* The next chunk then gets memory that is still in the core's cache. */
    if (loaded->unread <= 0) {
        unload(reader, loaded);
        return;
    }
    g_queue_push_tail_link(&reader->idle, &loaded->idle_link);
    reader->idle_bytes += loaded->bytes;
    trim_idle(reader, 1, IDLE_CHUNK_BUDGET_BYTES);
}

static inline void release(PackedReader *reader, LoadedChunk *loaded)
{
    if (loaded && !--loaded->users)
        set_aside(reader, loaded);
}

/* The first chunk that holds `cta` or a later one. */
static size_t find_position(const PackedReader *reader, uint64_t cta)
{
    size_t low = 0, high = reader->body->index->len;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (entry_at(reader, middle)->last_cta < cta)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const ChunkCta *find_in_chunk(const Chunk *chunk, uint64_t cta)
{
    /* With no CTA missing, the guess is right. */
    size_t low = 0, high = MIN(cta - chunk->ctas[0].cta, chunk->cta_count - 1);
    if (chunk->ctas[high].cta == cta)
        return &chunk->ctas[high];
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (chunk->ctas[middle].cta < cta)
            low = middle + 1;
        else
            high = middle;
    }
    return &chunk->ctas[low];
}

static uint64_t find_cta(BodyReader *base, uint64_t from)
{
    PackedReader *reader = (PackedReader *)base;
    size_t position = find_position(reader, from);
    if (position == reader->body->index->len || base->error)
        return NO_CTA;
    if (from <= entry_at(reader, position)->first_cta)
        return entry_at(reader, position)->first_cta;
    LoadedChunk *loaded = acquire(reader, position);
    uint64_t cta = loaded ? find_in_chunk(&loaded->chunk, from)->cta : NO_CTA;
    release(reader, loaded);
    return cta;
}

G_GNUC_NO_INLINE static void move_to_next_slice(PackedCta *cta, WarpCursor *cursor, uint32_t warp)
{
    PackedReader *reader = cta->reader;
    size_t position = cursor->chunk->position + 1;
    release(reader, cursor->chunk);
    *cursor = (WarpCursor){0};
    if (position < reader->body->index->len && entry_at(reader, position)->first_cta == cta->cta)
        cursor->chunk = acquire(reader, position);
    const Chunk *chunk = cursor->chunk ? &cursor->chunk->chunk : NULL;
    for (uint32_t i = 0; chunk && i < chunk->ctas[0].warp_count && !cursor->ops; i++)
        if (chunk->warps[i].warp == warp)
            cursor->ops = &chunk->warps[i];
    if (cursor->ops)
        cursor->chunk->unread--;
    else
        fail_malformed(reader, position - 1);
}

static bool next_ops(CtaReader *base, uint32_t warp, OpSpan *span)
{
    PackedCta *cta = (PackedCta *)base;
    WarpCursor *cursor = &cta->cursors[warp];
    if (cursor->delivered && cursor->ops->continues)
        move_to_next_slice(cta, cursor, warp);
    if (!cursor->ops || cursor->delivered) {
        *span = (OpSpan){0};
        return false;
    }
    cursor->delivered = true;
    span->next = cursor->chunk->chunk.ops + cursor->ops->first_op;
    span->end = span->next + cursor->ops->op_count;
    return cursor->ops->continues;
}

static void close_cta(CtaReader *base)
{
    PackedCta *cta = (PackedCta *)base;
    for (uint32_t warp = 0; warp < base->warps; warp++)
        release(cta->reader, cta->cursors[warp].chunk);
    g_free(cta);
}

static CtaReader *open_cta(BodyReader *base, uint64_t index)
{
    PackedReader *reader = (PackedReader *)base;
    size_t cursor_bytes = reader->body->warps_per_cta * sizeof(WarpCursor);
    /* Not g_malloc0: calloc passes glibc's quick lists by. */
    PackedCta *cta = g_malloc(sizeof *cta + cursor_bytes);
    memset(cta->cursors, 0, cursor_bytes);
    cta->base = (CtaReader){next_ops, close_cta, 0};
    cta->reader = reader;
    cta->cta = index;
    LoadedChunk *loaded = acquire(reader, find_position(reader, index));
    if (!loaded)
        return &cta->base;
    const ChunkCta *listed = find_in_chunk(&loaded->chunk, index);
    for (uint32_t i = 0; i < listed->warp_count; i++) {
        const ChunkWarp *warp = &loaded->chunk.warps[listed->first_warp + i];
        cta->cursors[warp->warp] = (WarpCursor){loaded, warp, false};
        cta->base.warps = warp->warp + 1U;
    }
    loaded->users += listed->warp_count;
    loaded->unread -= MAX(1, listed->warp_count);
    release(reader, loaded);
    return &cta->base;
}

static void close_reader(BodyReader *base)
{
    PackedReader *reader = (PackedReader *)base;
    trim_idle(reader, 0, 0);
    if (reader->ahead)
        read_ahead_free(reader->ahead);
    g_clear_error(&base->error);
    record_reader_free(reader->records);
    g_free(reader->loaded);
    g_free(reader);
}

static BodyReader *open_reader(const KernelBody *base)
{
    PackedReader *reader = g_new0(PackedReader, 1);
    reader->base = (BodyReader){find_cta, open_cta, close_reader, NULL};
    reader->body = (const PackedBody *)base;
    reader->records = record_reader_new(reader->body->file);
    reader->loaded = g_new0(LoadedChunk *, reader->body->index->len);
    if (reader->body->trace->reads_ahead && reader->body->index->len >= FEWEST_CHUNKS_FOR_A_THREAD)
        reader->ahead = read_ahead_new(reader->body);
    return &reader->base;
}

static void free_body(KernelBody *base)
{
    g_array_unref(((PackedBody *)base)->index);
    g_free(base);
}

static bool fingerprint(const KernelBody *base, Fingerprint *print)
{
    const PackedBody *body = (const PackedBody *)base;
    *print = (Fingerprint){{body->warps_per_cta, base->counts.ctas}};
    for (guint i = 0; i < body->index->len; i++) {
        const ChunkIndexEntry *entry = &g_array_index(body->index, ChunkIndexEntry, i);
        fingerprint_add(print, entry->first_cta);
        fingerprint_add(print, entry->last_cta);
        if (!record_fingerprint(body->file, entry->offset, print))
            return false;
    }
    return true;
}

PackedBody *packed_body_new(Trace *trace, const RecordFile *file, const Launch *launch)
{
    PackedBody *body = g_new(PackedBody, 1);
    *body = (PackedBody){{.open = open_reader, .free = free_body, .fingerprint = fingerprint},
                         trace,
                         file,
                         launch_warps_per_cta(launch),
                         g_array_new(FALSE, FALSE, sizeof(ChunkIndexEntry))};
    trace_own_body(trace, &body->base);
    return body;
}

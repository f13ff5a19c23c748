#include "traces/format/read_ahead.h"

/* One for each GPU of a large run, each of which reads its own part of the body. */
enum { SLOTS = 16 };

typedef enum { SLOT_FREE, SLOT_ASKED, SLOT_DECODING, SLOT_READY } SlotState;

typedef struct {
    SlotState state;
    size_t position;
    Chunk chunk;
} Slot;

struct ReadAhead {
    const PackedBody *body;
    GThread *thread;
    GMutex lock;
    GCond changed;
    bool is_closing;
    unsigned next_slot; /* they are reused in turn, so a chunk that nobody took goes in the end */
    Slot slots[SLOTS];
};

static void empty(Slot *slot)
{
    chunk_clear(&slot->chunk);
    *slot = (Slot){0};
}

static Slot *oldest_asked(ReadAhead *ahead)
{
    for (unsigned i = 0; i < SLOTS; i++)
        if (ahead->slots[(ahead->next_slot + i) % SLOTS].state == SLOT_ASKED)
            return &ahead->slots[(ahead->next_slot + i) % SLOTS];
    return NULL;
}

static void *decode_asked(void *data)
{
    ReadAhead *ahead = data;
    const PackedBody *body = ahead->body;
    g_autoptr(RecordReader) records = record_reader_new(body->file);
    g_mutex_lock(&ahead->lock);
    while (!ahead->is_closing) {
        Slot *slot = oldest_asked(ahead);
        if (!slot) {
            g_cond_wait(&ahead->changed, &ahead->lock);
            continue;
        }
        slot->state = SLOT_DECODING;
        g_mutex_unlock(&ahead->lock);
        bool is_sound = packed_body_decode(body, records, slot->position, &slot->chunk, NULL);
        g_mutex_lock(&ahead->lock);
        slot->state = SLOT_READY;
        if (!is_sound)
            empty(slot);
        g_cond_signal(&ahead->changed);
    }
    g_mutex_unlock(&ahead->lock);
    return NULL;
}

ReadAhead *read_ahead_new(const PackedBody *body)
{
    ReadAhead *ahead = g_new0(ReadAhead, 1);
    ahead->body = body;
    g_mutex_init(&ahead->lock);
    g_cond_init(&ahead->changed);
    ahead->thread = g_thread_new("read-ahead", decode_asked, ahead);
    return ahead;
}

void read_ahead_free(ReadAhead *ahead)
{
    g_mutex_lock(&ahead->lock);
    ahead->is_closing = true;
    g_cond_signal(&ahead->changed);
    g_mutex_unlock(&ahead->lock);
    g_thread_join(ahead->thread);
    for (int i = 0; i < SLOTS; i++)
        empty(&ahead->slots[i]);
    g_cond_clear(&ahead->changed);
    g_mutex_clear(&ahead->lock);
    g_free(ahead);
}

static Slot *slot_of(ReadAhead *ahead, size_t position)
{
    for (Slot *slot = ahead->slots; slot < ahead->slots + SLOTS; slot++)
        if (slot->state != SLOT_FREE && slot->position == position)
            return slot;
    return NULL;
}

void read_ahead_ask(ReadAhead *ahead, size_t position)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ahead->lock);
    Slot *slot = &ahead->slots[ahead->next_slot];
    if (slot->state == SLOT_DECODING || slot_of(ahead, position))
        return;
    empty(slot);
    *slot = (Slot){.state = SLOT_ASKED, .position = position};
    ahead->next_slot = (ahead->next_slot + 1) % SLOTS;
    g_cond_signal(&ahead->changed);
}

bool read_ahead_take(ReadAhead *ahead, size_t position, Chunk *chunk)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&ahead->lock);
    Slot *slot = slot_of(ahead, position);
    while (slot && slot->state == SLOT_DECODING)
        g_cond_wait(&ahead->changed, &ahead->lock);
    if (!slot)
        return false;
    bool is_ready = slot->state == SLOT_READY;
    *chunk = slot->chunk;
    *slot = (Slot){0};
    return is_ready;
}

#include "capture/emulator/compile/passes/registers.h"

#include "capture/emulator/compile/passes/flow.h"

/* A use that its block does not write first, or a block's first write. */
typedef struct {
    uint32_t block, next;
    bool is_write;
} Mention;

/* A stretch of actions runs without other lanes of the warp in between. A register that lives in
 * only one holds nothing of theirs, so it can be written whole; it shares no place with the others.
 */
typedef struct {
    uint32_t first, last; /* actions, counted from 1; 0 is the function's entry */
    uint32_t stretch, written_block, read_block, first_mention;
    bool is_used, crosses_stretches;
    Row place;
} Life;

static void note_mention(Life *life, uint32_t position, uint32_t stretch, Mention mention,
                         GArray *mentions)
{
    if (!life->is_used)
        *life = (Life){position, position, stretch,           NO_BLOCK, NO_BLOCK,
                       NO_BLOCK, true,     !mention.is_write, 0};
    life->last = position;
    life->crosses_stretches |= stretch != life->stretch;
    uint32_t *noted = mention.is_write ? &life->written_block : &life->read_block;
    if (life->written_block == mention.block || *noted == mention.block)
        return;
    *noted = mention.block;
    mention.next = life->first_mention;
    life->first_mention = mentions->len;
    g_array_append_val(mentions, mention);
}

static void find_mentions(const Listing *listing, Life *lives, GArray *mentions)
{
    for (uint32_t i = 0, block = 0, stretch = 0; i < listing->actions->len; i++) {
        Action *action = listing_action(listing, i);
        stretch += action->kind >= ACTION_COLLECTIVE && action->kind < ACTION_JUMP;
        FOR_EACH_REGISTER (row, action->operands, action->operand_count)
            note_mention(&lives[*row], i + 1, stretch, (Mention){block, 0, false}, mentions);
        FOR_EACH_REGISTER (row, action->results, action->result_count)
            note_mention(&lives[*row], i + 1, stretch, (Mention){block, 0, true}, mentions);
        stretch += action->kind >= ACTION_COLLECTIVE;
        block += action->kind >= ACTION_JUMP;
    }
}

/* Stretches each life over the blocks between its writes and its uses. */
static void follow_uses_back(const Listing *listing, Life *lives, const GArray *mentions)
{
    guint blocks = listing->blocks->len;
    g_auto(Predecessors) predecessors = predecessors_of(listing);
    g_autofree uint32_t *writer = g_new0(uint32_t, blocks), *reader = g_new0(uint32_t, blocks);
    g_autofree uint32_t *pending = g_new(uint32_t, blocks);
    for (uint32_t stamp = 1; stamp <= listing->is_wide->len; stamp++) {
        Life *life = &lives[stamp - 1];
        uint32_t count = 0;
        for (uint32_t i = life->first_mention; life->crosses_stretches && i != NO_BLOCK;) {
            Mention mention = g_array_index(mentions, Mention, i);
            (mention.is_write ? writer : reader)[mention.block] = stamp;
            if (!mention.is_write)
                pending[count++] = mention.block;
            i = mention.next;
        }
        while (count) {
            uint32_t block = pending[--count];
            life->first = MIN(life->first, listing_block(listing, block)->first);
            for (uint32_t i = predecessors.first[block]; i < predecessors.first[block + 1]; i++) {
                uint32_t earlier = predecessors.blocks[i];
                life->last = MAX(life->last, listing_block(listing, earlier)->end);
                if (writer[earlier] != stamp && reader[earlier] != stamp) {
                    reader[earlier] = stamp;
                    pending[count++] = earlier;
                }
            }
        }
    }
}

static int by_value(const void *a, const void *b)
{
    const uint64_t *left = a, *right = b;
    return (*left > *right) - (*left < *right);
}

/* Linear scan. An event is a position, whether a life ends there, and its register. */
static uint32_t choose_places(const Listing *listing, Life *lives, Function *function)
{
    g_autoptr(GArray) events = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (uint64_t row = 0; row < listing->is_wide->len; row++)
        if (lives[row].is_used)
            g_array_append_vals(events,
                                (uint64_t[]){(uint64_t)lives[row].first << 33 | row,
                                             ((uint64_t)lives[row].last << 1 | 1) << 32 | row},
                                2);
    g_array_sort(events, by_value);
    GSList *free_places[2][2] = {0};
    uint32_t live_bytes = 0, most_live_bytes = 0;
    for (guint i = 0; i < events->len; i++) {
        uint64_t event = g_array_index(events, uint64_t, i);
        Life *life = &lives[(uint32_t)event];
        bool is_wide = listing->is_wide->data[(uint32_t)event];
        uint32_t bytes = is_wide ? WIDE_ROW_BYTES : ROW_BYTES;
        GSList **places = &free_places[is_wide][life->crosses_stretches];
        if (event >> 32 & 1) {
            *places = g_slist_prepend(*places, GINT_TO_POINTER(life->place));
            live_bytes -= bytes;
            continue;
        }
        life->place = *places ? GPOINTER_TO_INT((*places)->data) : (Row)function->frame_bytes;
        function->frame_bytes += *places ? 0 : bytes;
        *places = g_slist_delete_link(*places, *places);
        function->zeroed_frame_bytes =
            life->first ? function->zeroed_frame_bytes : function->frame_bytes;
        live_bytes += bytes;
        most_live_bytes = MAX(most_live_bytes, live_bytes);
    }
    for (unsigned i = 0; i < 4; i++)
        g_slist_free(free_places[i / 2][i % 2]);
    return most_live_bytes / ROW_BYTES;
}

uint32_t place_registers(Listing *listing, Function *function)
{
    g_autofree Life *lives = g_new0(Life, listing->is_wide->len);
    g_autoptr(GArray) mentions = g_array_new(FALSE, FALSE, sizeof(Mention));
    find_mentions(listing, lives, mentions);
    follow_uses_back(listing, lives, mentions);
    uint32_t most_live = choose_places(listing, lives, function);
    FOR_EACH_ACTION (action, listing, 0, listing->actions->len) {
        FOR_EACH_REGISTER (row, action->operands, action->operand_count)
            *row = lives[*row].place;
        FOR_EACH_REGISTER (row, action->results, action->result_count) {
            action->keeps_other_lanes |= lives[*row].crosses_stretches;
            *row = lives[*row].place;
        }
    }
    return most_live;
}

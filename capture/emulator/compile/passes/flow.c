#include "capture/emulator/compile/passes/flow.h"

Predecessors predecessors_of(const Listing *listing)
{
    guint count = listing->blocks->len;
    Predecessors result = {g_new0(uint32_t, count + 1), g_new(uint32_t, 2 * count)};
    for (guint block = 0; block < count; block++)
        for (unsigned i = 0; i < action_successors(block_ending(listing, block)); i++)
            result.first[block_ending(listing, block)->labels[i]]++;
    for (guint block = 1; block <= count; block++)
        result.first[block] += result.first[block - 1];
    for (guint block = 0; block < count; block++)
        for (unsigned i = 0; i < action_successors(block_ending(listing, block)); i++)
            result.blocks[--result.first[block_ending(listing, block)->labels[i]]] = block;
    return result;
}

void predecessors_clear(Predecessors *predecessors)
{
    g_free(predecessors->first);
    g_free(predecessors->blocks);
}

static void find_blocks(Listing *listing)
{
    g_autofree uint32_t *block_at = g_new(uint32_t, listing->actions->len);
    for (uint32_t i = 0, first = 0; i < listing->actions->len; i++) {
        block_at[i] = listing->blocks->len;
        if (listing_action(listing, i)->kind >= ACTION_JUMP) {
            g_array_append_val(listing->blocks, ((Block){first, i + 1, 0}));
            first = i + 1;
        }
    }
    FOR_EACH_ACTION (action, listing, 0, listing->actions->len)
        for (unsigned i = 0; i < action_successors(action); i++)
            action->labels[i] =
                block_at[g_array_index(listing->labels, uint32_t, action->labels[i])];
}

/* Keeps those blocks, in that order. */
static void rearrange(Listing *listing, const uint32_t *order, uint32_t count)
{
    g_autoptr(GArray) actions = g_steal_pointer(&listing->actions);
    g_autoptr(GArray) blocks = g_steal_pointer(&listing->blocks);
    g_autofree uint32_t *places = g_new0(uint32_t, blocks->len);
    listing->actions = g_array_sized_new(FALSE, FALSE, sizeof(Action), actions->len);
    listing->blocks = g_array_sized_new(FALSE, FALSE, sizeof(Block), count);
    for (uint32_t i = 0; i < count; i++) {
        Block block = g_array_index(blocks, Block, order[i]);
        uint32_t first = listing->actions->len;
        g_array_append_vals(listing->actions, &g_array_index(actions, Action, block.first),
                            block.end - block.first);
        g_array_append_val(listing->blocks, ((Block){first, listing->actions->len, 0}));
        places[order[i]] = i;
    }
    FOR_EACH_ACTION (action, listing, 0, listing->actions->len)
        for (unsigned i = 0; i < action_successors(action); i++)
            action->labels[i] = places[action->labels[i]];
}

/* Reverse postorder, in which only a loop's back edge goes to an earlier block. */
static void order_forwards(Listing *listing)
{
    uint32_t count = listing->blocks->len, depth = 1, first = count;
    g_autofree uint32_t *stack = g_new0(uint32_t, count), *order = g_new(uint32_t, count);
    g_autofree uint8_t *visits = g_new0(uint8_t, count);
    for (visits[0] = 1; depth;) {
        uint32_t block = stack[depth - 1];
        const Action *ending = block_ending(listing, block);
        if (visits[block] > action_successors(ending)) {
            order[--first] = stack[--depth];
            continue;
        }
        uint32_t next = ending->labels[visits[block]++ - 1];
        if (!visits[next]) {
            visits[next] = 1;
            stack[depth++] = next;
        }
    }
    rearrange(listing, order + first, count - first);
}

/* Returns the new block. */
static uint32_t add_jump(Listing *listing, uint32_t target, const Action *in_place_of)
{
    Action jump = {.kind = ACTION_JUMP,
                   .labels = {target},
                   .line = in_place_of->line,
                   .source_line = in_place_of->source_line,
                   .source = in_place_of->source};
    g_array_append_val(listing->blocks,
                       ((Block){listing->actions->len, listing->actions->len + 1, 0}));
    g_array_append_val(listing->actions, jump);
    return listing->blocks->len - 1;
}

static bool only_watches(const Listing *listing, uint32_t first_block, uint32_t last_block)
{
    bool watches = false, stores = false;
    FOR_EACH_ACTION (action, listing, listing_block(listing, first_block)->first,
                     listing_block(listing, last_block)->end) {
        watches |= action->is_strong;
        stores |= action->kind == ACTION_STORE;
    }
    return watches && !stores;
}

/* A wait at the top of another loop shares its head with it. This gives the outer loop its own. */
static void separate_waits(Listing *listing)
{
    g_auto(Predecessors) predecessors = predecessors_of(listing);
    uint32_t count = listing->blocks->len;
    for (uint32_t head = 1; head < count; head++) {
        uint32_t first = predecessors.first[head], end = predecessors.first[head + 1];
        uint32_t inner = NO_BLOCK, outer = 0;
        for (uint32_t i = first; i < end; i++) {
            inner = predecessors.blocks[i] >= head ? MIN(inner, predecessors.blocks[i]) : inner;
            outer = MAX(outer, predecessors.blocks[i]);
        }
        if (inner >= outer || !only_watches(listing, head, inner))
            continue;
        uint32_t added = add_jump(listing, head, block_ending(listing, outer));
        for (uint32_t i = first; i < end; i++) {
            Action *ending = block_ending(listing, predecessors.blocks[i]);
            for (unsigned k = 0; predecessors.blocks[i] != inner && k < action_successors(ending);
                 k++)
                ending->labels[k] = ending->labels[k] == head ? added : ending->labels[k];
        }
    }
    if (listing->blocks->len > count)
        order_forwards(listing);
}

typedef struct {
    uint32_t head;  /* of the innermost loop around it, not counting its own */
    uint32_t latch; /* if it is a head */
    uint32_t first_member, next_member;
} Nesting;

/* A loop is what reaches a back edge without passing its head. Inner loops are found first. */
static void find_loop(const Predecessors *predecessors, Nesting *nesting, uint32_t head,
                      GArray *pending)
{
    g_array_append_val(pending, head);
    while (pending->len) {
        uint32_t block = g_array_index(pending, uint32_t, pending->len - 1);
        g_array_set_size(pending, pending->len - 1);
        for (uint32_t i = predecessors->first[block]; i < predecessors->first[block + 1]; i++) {
            uint32_t outermost = predecessors->blocks[i];
            while (nesting[outermost].head != NO_BLOCK)
                outermost = nesting[outermost].head;
            if (outermost > head) {
                nesting[outermost].head = head;
                g_array_append_val(pending, outermost);
            }
        }
    }
}

static void add_latches(Listing *listing, Nesting *nesting, uint32_t count)
{
    for (uint32_t block = 0; block < count; block++)
        for (unsigned i = 0; i < action_successors(block_ending(listing, block)); i++) {
            const Action *ending = block_ending(listing, block);
            uint32_t head = ending->labels[i];
            if (head > block)
                continue;
            if (nesting[head].latch == NO_BLOCK)
                nesting[head].latch = add_jump(listing, head, ending);
            block_ending(listing, block)->labels[i] = nesting[head].latch;
        }
}

/* Each block, then the members of its loop, then its latch. Returns their number. */
static uint32_t order_by_nesting(Nesting *nesting, uint32_t count, uint32_t *order)
{
    uint32_t length = 0, first_outside = NO_BLOCK;
    for (uint32_t block = count; block--;) {
        uint32_t *first = nesting[block].head == NO_BLOCK
                              ? &first_outside
                              : &nesting[nesting[block].head].first_member;
        nesting[block].next_member = *first;
        *first = block;
    }
    for (uint32_t block = first_outside; block != NO_BLOCK;) {
        order[length++] = block;
        uint32_t next = nesting[block].first_member;
        for (; next == NO_BLOCK && block != NO_BLOCK; block = nesting[block].head) {
            if (nesting[block].latch != NO_BLOCK)
                order[length++] = nesting[block].latch;
            next = nesting[block].next_member;
        }
        block = next;
    }
    return length;
}

void order_blocks(Listing *listing)
{
    find_blocks(listing);
    order_forwards(listing);
    separate_waits(listing);
    uint32_t count = listing->blocks->len;
    g_autofree Nesting *nesting = g_new(Nesting, count);
    g_autofree uint32_t *order = g_new(uint32_t, 2 * count);
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_auto(Predecessors) predecessors = predecessors_of(listing);
    for (uint32_t block = 0; block < count; block++)
        nesting[block] = (Nesting){NO_BLOCK, NO_BLOCK, NO_BLOCK, NO_BLOCK};
    for (uint32_t head = count; head--;)
        find_loop(&predecessors, nesting, head, pending);
    add_latches(listing, nesting, count);
    rearrange(listing, order, order_by_nesting(nesting, count, order));
    for (uint32_t block = 0; block < listing->blocks->len; block++) {
        const Action *ending = block_ending(listing, block);
        if (ending->kind == ACTION_JUMP && ending->labels[0] <= block)
            listing_block(listing, ending->labels[0])->loop_end = block + 1;
    }
}

#include "models/hardware/summary/touch_table.h"

enum { FIRST_CAPACITY = 64 };

TouchTable touch_table_new(void)
{
    return (TouchTable){g_new(DraftTouch, FIRST_CAPACITY), 0, FIRST_CAPACITY,
                        g_new0(uint32_t, (size_t)2 * FIRST_CAPACITY)};
}

void touch_table_clear(TouchTable *table)
{
    g_free(table->drafts);
    g_free(table->slots);
}

void touch_table_grow(TouchTable *table)
{
    uint32_t count = table->count;
    table->capacity *= 2;
    table->drafts = g_renew(DraftTouch, table->drafts, table->capacity);
    g_free(table->slots);
    table->slots = g_new0(uint32_t, (size_t)2 * table->capacity);
    for (table->count = 0; table->count < count; table->count++) {
        DraftTouch *draft = &table->drafts[table->count];
        touch_table_find(table, draft->key, &draft->slot);
        table->slots[draft->slot] = table->count;
    }
}

uint64_t touch_table_count_pages(const TouchTable *table)
{
    uint64_t pages = 0;
    for (uint32_t i = 0; i < table->count; i++)
        pages += umsim_count_bits(table->drafts[i].touch.pages);
    return pages;
}

bool touch_table_nearly_covers(const TouchTable *step, const TouchTable *turn, uint64_t most)
{
    uint64_t missing = 0;
    for (uint32_t i = 0, slot = 0; i < turn->count && missing <= most; i++) {
        const DraftTouch *known = touch_table_find(step, turn->drafts[i].key, &slot);
        missing +=
            umsim_count_bits(turn->drafts[i].touch.pages & ~(known ? known->touch.pages : 0));
    }
    return missing <= most;
}

static void add_lines(Lines *sum, Lines more)
{
    sum->requests += more.requests;
    sum->sectors += more.sectors;
}

void touch_table_merge(TouchTable *step, const TouchTable *turn)
{
    for (const DraftTouch *more = turn->drafts; more < turn->drafts + turn->count; more++) {
        DraftTouch *draft = touch_table_at(step, more->key);
        if (!draft->touch.pages) {
            uint32_t slot = draft->slot;
            *draft = *more;
            draft->slot = slot;
            continue;
        }
        draft->place_bits |= more->place_bits;
        draft->touch.pages |= more->touch.pages;
        draft->touch.accesses += more->touch.accesses;
        add_lines(&draft->touch.lines, more->touch.lines);
        add_lines(&draft->touch.paired, more->touch.paired);
    }
}

void touch_table_finish(TouchTable *table, Step *step)
{
    step->touch_count = table->count;
    step->load_count = 0;
    for (uint32_t i = 0; i < table->count; i++)
        step->load_count += table->drafts[i].touch.kind == OP_READ;
    uint32_t load = 0, other = step->load_count;
    for (DraftTouch *draft = table->drafts; draft < table->drafts + table->count; draft++) {
        draft->position = draft->touch.kind == OP_READ ? load++ : other++;
        draft->touch.places = (uint8_t)umsim_count_bits(draft->place_bits);
        step->touches[draft->position] = draft->touch;
    }
}

#include "capture/emulator/machine/memory/journal.h"

#include "sim/engine/address_map.h"

enum { PAGE_BYTES = 4096, PAGE_WORDS = PAGE_BYTES / 64 };

struct Originals {
    GMutex lock;
    AddressMap pages;
};

typedef struct {
    char *memory;
    const char *original; /* once this core has written to it */
    uint64_t touched[PAGE_WORDS], written[PAGE_WORDS];
} PageUse;

struct Journal {
    Originals *originals;
    AddressMap by_address;
    GPtrArray *pages;
};

Originals *originals_new(void)
{
    Originals *originals = g_new(Originals, 1);
    g_mutex_init(&originals->lock);
    address_map_init(&originals->pages);
    return originals;
}

void originals_free(Originals *originals)
{
    address_map_clear(&originals->pages, g_free);
    g_mutex_clear(&originals->lock);
    g_free(originals);
}

Journal *journal_new(Originals *originals)
{
    Journal *journal = g_new(Journal, 1);
    *journal = (Journal){.originals = originals, .pages = g_ptr_array_new_with_free_func(g_free)};
    address_map_init(&journal->by_address);
    return journal;
}

void journal_free(Journal *journal)
{
    address_map_clear(&journal->by_address, NULL);
    g_ptr_array_unref(journal->pages);
    g_free(journal);
}

static const char *keep_original(Originals *originals, const char *page)
{
    g_mutex_lock(&originals->lock);
    char *original = address_map_find(&originals->pages, (uintptr_t)page);
    if (!original)
        address_map_insert(&originals->pages, (uintptr_t)page,
                           original = g_memdup2(page, PAGE_BYTES));
    g_mutex_unlock(&originals->lock);
    return original;
}

static PageUse *use_of(Journal *journal, char *page)
{
    PageUse *use = address_map_find(&journal->by_address, (uintptr_t)page);
    if (!use) {
        use = g_new0(PageUse, 1);
        use->memory = page;
        address_map_insert(&journal->by_address, (uintptr_t)page, use);
        g_ptr_array_add(journal->pages, use);
    }
    return use;
}

void journal_note(Journal *journal, char *memory, size_t bytes, bool writes)
{
    for (PageUse *use = NULL; bytes;) {
        size_t offset = (uintptr_t)memory % PAGE_BYTES, part = MIN(bytes, 64 - offset % 64);
        uint64_t bits = UINT64_MAX >> (64 - part) << offset % 64;
        use = use && offset ? use : use_of(journal, memory - offset);
        if (writes && !use->original)
            use->original = keep_original(journal->originals, use->memory);
        use->touched[offset / 64] |= bits;
        use->written[offset / 64] |= writes ? bits : 0;
        memory += part;
        bytes -= part;
    }
}

bool journals_conflict(const Journal *first, const Journal *second)
{
    uint64_t shared = 0;
    for (guint i = 0; i < first->pages->len && !shared; i++) {
        const PageUse *one = first->pages->pdata[i];
        const PageUse *other = address_map_find(&second->by_address, (uintptr_t)one->memory);
        for (unsigned word = 0; other && word < PAGE_WORDS; word++)
            shared |= (one->written[word] & other->touched[word]) |
                      (one->touched[word] & other->written[word]);
    }
    return shared;
}

/* Byte by byte, since the program's own threads may be using the rest of a page. */
void journal_undo(const Journal *journal)
{
    for (guint i = 0; i < journal->pages->len; i++) {
        const PageUse *use = journal->pages->pdata[i];
        for (size_t word = 0; use->original && word < PAGE_WORDS; word++)
            FOR_EACH_BIT (bit, use->written[word])
                use->memory[word * 64 + bit] = use->original[word * 64 + bit];
    }
}

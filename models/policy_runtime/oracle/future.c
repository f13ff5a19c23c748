#include "models/policy_runtime/oracle/future.h"

/* A processor's accesses to a page count as one use while few others come between them. "Few" is
 * none for the first accesses, so that small traces are exact, and then grows to a limit. It
 * doubles for a page that keeps coming back within one launch, which bounds the memory needed. */
enum { EXACT_ACCESSES = 4096, WIDEST_GAP = 4096, GAP_GROWTH_ACCESSES = 64, USES_PER_DOUBLING = 8 };

/* Links hold a use's number plus one. */
typedef struct {
    uint64_t block_number;
    uint32_t accesses; /* that are still to come */
    uint32_t next;     /* of the same page */
    uint16_t page;
    uint8_t processor;
} Use;

typedef struct {
    uint32_t next, last;
    uint32_t launch, uses_in_launch;
    uint64_t latest_access;
} PageFuture;

struct Future {
    GArray *uses;
    AddressMap blocks; /* by number, to UMSIM_MOST_PAGES of PageFuture */
    uint64_t accesses;
    uint32_t launches;
    UmsimUse answer;
};

Future *future_new(void)
{
    Future *future = g_new0(Future, 1);
    future->uses = g_array_new(FALSE, FALSE, sizeof(Use));
    address_map_init(&future->blocks);
    return future;
}

void future_free(Future *future)
{
    if (!future)
        return;
    g_array_unref(future->uses);
    address_map_clear(&future->blocks, g_free);
    g_free(future);
}

static Use *use_at(const Future *future, uint32_t link)
{
    return link ? &g_array_index(future->uses, Use, link - 1) : NULL;
}

static PageFuture *find_page(const Future *future, const UmsimBlock *block, unsigned page)
{
    PageFuture *pages = address_map_find(&future->blocks, block->address >> BLOCK_SHIFT);
    return pages && page < UMSIM_MOST_PAGES ? &pages[page] : NULL;
}

void future_note_launch(Future *future)
{
    future->launches++;
}

static bool continues_use(const Future *future, const PageFuture *page, UmsimProcessor processor)
{
    const Use *last = use_at(future, page->last);
    uint64_t widest = future->accesses < EXACT_ACCESSES
                          ? 0
                          : MIN(future->accesses / GAP_GROWTH_ACCESSES, WIDEST_GAP)
                                << MIN(page->uses_in_launch / USES_PER_DOUBLING, 32);
    return last && last->processor == processor && last->accesses < INT32_MAX &&
           page->launch == future->launches && future->accesses - page->latest_access <= widest;
}

void future_record(void *user, const UmsimAccess *access)
{
    Future *future = user;
    uint64_t block_number = access->address >> BLOCK_SHIFT;
    if (!address_map_find(&future->blocks, block_number))
        address_map_insert(&future->blocks, block_number, g_new0(PageFuture, UMSIM_MOST_PAGES));
    PageFuture *page = find_page(future, access->block, access->page);
    if (!continues_use(future, page, access->requester)) {
        Use use = {block_number, 0, 0, (uint16_t)access->page, (uint8_t)access->requester};
        uint32_t link = g_array_append_val(future->uses, use)->len;
        *(page->last ? &use_at(future, page->last)->next : &page->next) = link;
        page->last = link;
        page->uses_in_launch = page->launch == future->launches ? page->uses_in_launch + 1 : 1;
        page->launch = future->launches;
    }
    use_at(future, page->last)->accesses += access->count;
    page->latest_access = future->accesses += access->count;
}

/* The replay makes the same accesses to a page as the oracle pass did, if in another order. */
void future_consume(void *user, const UmsimAccess *access)
{
    const Future *future = user;
    PageFuture *page = find_page(future, access->block, access->page);
    for (uint32_t left = access->count; left && page && page->next;) {
        Use *use = use_at(future, page->next);
        uint32_t consumed = MIN(left, use->accesses);
        left -= consumed;
        use->accesses -= consumed;
        if (!use->accesses)
            page->next = use->next;
    }
}

uint64_t future_next_use(const Future *future, const UmsimBlock *block, unsigned page)
{
    const PageFuture *found = find_page(future, block, page);
    return found && found->next ? found->next - 1 : UMSIM_NEVER;
}

const UmsimUse *future_use(Future *future, VaSpace *space, uint64_t number)
{
    if (number >= future->uses->len)
        return NULL;
    const Use *use = use_at(future, (uint32_t)number + 1);
    future->answer = (UmsimUse){va_space_block(space, use->block_number << BLOCK_SHIFT), use->page,
                                use->processor, !use->accesses};
    return &future->answer;
}

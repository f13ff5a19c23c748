#include "models/policy_runtime/oracle/program_index.h"

#include "models/policy_runtime/oracle/items.h"

typedef struct {
    UmsimAllocation public;
    size_t made_at, freed_at; /* items */
} Lifetime;

typedef struct {
    UmsimKernel public;
    const KernelBody *body;
    size_t item;
    size_t layout; /* the item after the latest alloc or free */
} KnownLaunch;

struct ProgramIndex {
    const PolicyWorld *world;
    GPtrArray *lifetimes;
    GArray *launches;
    GHashTable *whole_kernels; /* KnownLaunch to Touches */
    /* These are kept between questions, which tend to be about the same launch. */
    GPtrArray *live;
    size_t live_layout;
    const KernelBody *open_body;
    BodyReader *reader;
};

/* Launches of one body over the same allocations touch the same. */
static guint hash_launch(const void *launch)
{
    return g_direct_hash(((const KnownLaunch *)launch)->body) +
           (guint)((const KnownLaunch *)launch)->layout;
}

static gboolean launches_are_alike(const void *a, const void *b)
{
    const KnownLaunch *left = a, *right = b;
    return left->body == right->body && left->layout == right->layout;
}

static void read_items(ProgramIndex *index)
{
    const PolicyWorld *world = index->world;
    g_autoptr(GHashTable) by_address = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0, layout = 0; i < world->trace->items->len; i++) {
        const TraceItem *item = trace_at(world->trace, i);
        if (item->kind == ITEM_ALLOC) {
            Lifetime *lifetime = g_new(Lifetime, 1);
            *lifetime = (Lifetime){item_allocation(item, index->lifetimes->len, world->spreads), i,
                                   SIZE_MAX};
            g_ptr_array_add(index->lifetimes, lifetime);
            g_hash_table_replace(by_address, &lifetime->public.address, lifetime);
            layout = i + 1;
        } else if (item->kind == ITEM_FREE) {
            ((Lifetime *)g_hash_table_lookup(by_address, &item->range.address))->freed_at = i;
            layout = i + 1;
        } else if (item->kind == ITEM_KERNEL) {
            KnownLaunch launch = {
                item_kernel(world->space->spec, item, index->launches->len, world->spreads),
                item->launch.body, i, layout};
            g_array_append_val(index->launches, launch);
        }
    }
}

ProgramIndex *program_index_new(const PolicyWorld *world)
{
    ProgramIndex *index = g_new(ProgramIndex, 1);
    *index =
        (ProgramIndex){.world = world,
                       .lifetimes = g_ptr_array_new_with_free_func(g_free),
                       .launches = g_array_new(FALSE, FALSE, sizeof(KnownLaunch)),
                       .whole_kernels = g_hash_table_new_full(hash_launch, launches_are_alike, NULL,
                                                              (GDestroyNotify)touches_free),
                       .live = g_ptr_array_new()};
    read_items(index);
    return index;
}

void program_index_free(ProgramIndex *index)
{
    if (!index)
        return;
    if (index->reader)
        body_reader_finish(index->reader, NULL);
    g_hash_table_unref(index->whole_kernels);
    g_ptr_array_unref(index->live);
    g_ptr_array_unref(index->lifetimes);
    g_array_unref(index->launches);
    g_free(index);
}

static int compare_addresses(const void *a, const void *b)
{
    return (*(const UmsimAllocation *const *)a)->address <
                   (*(const UmsimAllocation *const *)b)->address
               ? -1
               : 1;
}

static void turn_to(ProgramIndex *index, const KnownLaunch *launch)
{
    if (index->open_body != launch->body) {
        if (index->reader)
            body_reader_finish(index->reader, NULL);
        index->open_body = launch->body;
        index->reader = launch->body->open(launch->body);
    }
    if (index->live_layout == launch->layout)
        return;
    index->live_layout = launch->layout;
    g_ptr_array_set_size(index->live, 0);
    for (guint i = 0; i < index->lifetimes->len; i++) {
        Lifetime *lifetime = index->lifetimes->pdata[i];
        if (lifetime->made_at < launch->item && launch->item < lifetime->freed_at)
            g_ptr_array_add(index->live, lifetime);
    }
    g_ptr_array_sort(index->live, compare_addresses);
}

static KnownLaunch *launch_at(const ProgramIndex *index, uint64_t launch)
{
    return &g_array_index(index->launches, KnownLaunch, launch);
}

const UmsimKernel *program_index_kernel(const ProgramIndex *index, uint64_t launch)
{
    return launch < index->launches->len ? &launch_at(index, launch)->public : NULL;
}

Touches *program_index_cta_touches(ProgramIndex *index, uint64_t launch, uint64_t first_cta,
                                   uint64_t cta_count)
{
    const PolicyWorld *world = index->world;
    turn_to(index, launch_at(index, launch));
    Touches *touches = touches_collect(index->reader, first_cta, cta_count, index->live,
                                       &world->space->unallocated.public);
    const GError *damage = index->reader->error;
    if (damage)
        event_queue_fail(world->machine->queue, (SimErrorCode)damage->code, "%s", damage->message);
    return touches;
}

const Touches *program_index_kernel_touches(ProgramIndex *index, uint64_t launch)
{
    KnownLaunch *known = launch_at(index, launch);
    Touches *touches = g_hash_table_lookup(index->whole_kernels, known);
    if (!touches) {
        touches = program_index_cta_touches(index, launch, 0, known->public.ctas);
        g_hash_table_insert(index->whole_kernels, known, touches);
    }
    return touches;
}

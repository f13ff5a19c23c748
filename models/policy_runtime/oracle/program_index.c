#include "models/policy_runtime/oracle/program_index.h"

#include "models/driver/state/va_space.h"
#include "models/hardware/sm/grid.h"
#include "models/policy_runtime/oracle/touches.h"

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

struct ProgramFacts {
    GPtrArray *lifetimes;
    GArray *launches;
    GHashTable *whole_kernels; /* KnownLaunch to Touches */
    Touches *parts[MOST_POLICIES];
    /* Kept between questions, which tend to be about the same launch. */
    GPtrArray *live;
    size_t live_layout;
    const KernelBody *open_body;
    BodyReader *reader;
};

UmsimProcessors item_gpus(const Machine *machine, const TraceItem *item, bool spreads)
{
    if (item->gpu != NO_GPU && !spreads)
        return UMSIM_ONLY(UMSIM_GPU(item->gpu));
    UmsimProcessors gpus = item->allowed_gpus ? (UmsimProcessors)item->allowed_gpus << UMSIM_GPU(0)
                                              : machine->all_gpus;
    return item->kind == ITEM_FILL || item->kind == ITEM_COPY ? gpus & -gpus : gpus;
}

UmsimKernel kernel_describe(const Machine *machine, const Launch *launch, const char *name,
                            uint64_t index, UmsimProcessors gpus)
{
    return (UmsimKernel){index,
                         name,
                         {launch->grid[0], launch->grid[1], launch->grid[2]},
                         {launch->block[0], launch->block[1], launch->block[2]},
                         launch_ctas(launch),
                         gpus,
                         MAX(1, launch_ctas_per_sm(&machine->config.gpu, launch))};
}

UmsimAllocation allocation_describe(const TraceItem *item, int gpu)
{
    static const UmsimMemoryKind kinds[] = {[MEMORY_MANAGED] = UMSIM_MEMORY_MANAGED,
                                            [MEMORY_PINNED] = UMSIM_MEMORY_PINNED,
                                            [MEMORY_SYSTEM] = UMSIM_MEMORY_SYSTEM,
                                            [MEMORY_DEVICE] = UMSIM_MEMORY_DEVICE};
    return (UmsimAllocation){.address = item->range.address,
                             .bytes = item->range.bytes,
                             .name = item->name,
                             .kind = kinds[item->memory],
                             .device = UMSIM_GPU(MAX(gpu, 0))};
}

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

static void read_items(ProgramFacts *facts, const Driver *driver)
{
    g_autoptr(GHashTable) by_address = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0, layout = 0; i < driver->trace->items->len; i++) {
        const TraceItem *item = trace_at(driver->trace, i);
        int gpu = driver->spreads ? NO_GPU : item->gpu;
        if (item->kind == ITEM_ALLOC) {
            Lifetime *lifetime = g_new(Lifetime, 1);
            *lifetime = (Lifetime){allocation_describe(item, gpu), i, SIZE_MAX};
            lifetime->public.index = facts->lifetimes->len;
            g_ptr_array_add(facts->lifetimes, lifetime);
            g_hash_table_replace(by_address, &lifetime->public.address, lifetime);
            layout = i + 1;
        } else if (item->kind == ITEM_FREE) {
            ((Lifetime *)g_hash_table_lookup(by_address, &item->range.address))->freed_at = i;
            layout = i + 1;
        } else if (item->kind == ITEM_KERNEL) {
            KnownLaunch launch = {
                kernel_describe(driver->machine, &item->launch, item->name, facts->launches->len,
                                item_gpus(driver->machine, item, driver->spreads)),
                item->launch.body, i, layout};
            g_array_append_val(facts->launches, launch);
        }
    }
}

static ProgramFacts *facts_of(Driver *driver)
{
    if (driver->program_facts)
        return driver->program_facts;
    ProgramFacts *facts = driver->program_facts = g_new(ProgramFacts, 1);
    *facts =
        (ProgramFacts){.lifetimes = g_ptr_array_new_with_free_func(g_free),
                       .launches = g_array_new(FALSE, FALSE, sizeof(KnownLaunch)),
                       .whole_kernels = g_hash_table_new_full(hash_launch, launches_are_alike, NULL,
                                                              (GDestroyNotify)touches_free),
                       .live = g_ptr_array_new()};
    read_items(facts, driver);
    return facts;
}

void program_facts_free(ProgramFacts *facts)
{
    if (!facts)
        return;
    if (facts->reader)
        body_reader_finish(facts->reader, NULL);
    for (int i = 0; i < MOST_POLICIES; i++)
        touches_free(facts->parts[i]);
    g_hash_table_unref(facts->whole_kernels);
    g_ptr_array_unref(facts->live);
    g_ptr_array_unref(facts->lifetimes);
    g_array_unref(facts->launches);
    g_free(facts);
}

static int compare_addresses(const void *a, const void *b)
{
    return (*(const UmsimAllocation *const *)a)->address <
                   (*(const UmsimAllocation *const *)b)->address
               ? -1
               : 1;
}

static void turn_to(ProgramFacts *facts, const KnownLaunch *launch)
{
    if (facts->open_body != launch->body) {
        if (facts->reader)
            body_reader_finish(facts->reader, NULL);
        facts->open_body = launch->body;
        facts->reader = launch->body->open(launch->body);
    }
    if (facts->live_layout == launch->layout)
        return;
    facts->live_layout = launch->layout;
    g_ptr_array_set_size(facts->live, 0);
    for (guint i = 0; i < facts->lifetimes->len; i++) {
        Lifetime *lifetime = facts->lifetimes->pdata[i];
        if (lifetime->made_at < launch->item && launch->item < lifetime->freed_at)
            g_ptr_array_add(facts->live, lifetime);
    }
    g_ptr_array_sort(facts->live, compare_addresses);
}

static Touches *collect(Driver *driver, const KnownLaunch *launch, uint64_t first_cta,
                        uint64_t cta_count)
{
    ProgramFacts *facts = driver->program_facts;
    turn_to(facts, launch);
    Touches *touches = touches_collect(facts->reader, first_cta, cta_count, facts->live,
                                       &driver->unallocated.public);
    const GError *damage = facts->reader->error;
    if (damage)
        event_queue_fail(driver->queue, (SimErrorCode)damage->code, "%s", damage->message);
    return touches;
}

static KnownLaunch *find_launch(UmsimContext *context, uint64_t index, const char *service)
{
    if (!policy_declares(context, UMSIM_NEEDS_COMPILER | UMSIM_NEEDS_FUTURE, service))
        return NULL;
    GArray *launches = facts_of(context->driver)->launches;
    return index < launches->len ? &g_array_index(launches, KnownLaunch, index) : NULL;
}

const UmsimKernel *umsim_kernel(UmsimContext *context, uint64_t launch)
{
    const KnownLaunch *known = find_launch(context, launch, __func__);
    return known ? &known->public : NULL;
}

const UmsimTouch *umsim_kernel_touches(UmsimContext *context, uint64_t launch)
{
    KnownLaunch *known = find_launch(context, launch, __func__);
    if (!known)
        return NULL;
    GHashTable *remembered = context->driver->program_facts->whole_kernels;
    Touches *touches = g_hash_table_lookup(remembered, known);
    if (!touches)
        g_hash_table_insert(remembered, known,
                            touches = collect(context->driver, known, 0, known->public.ctas));
    return touches_first(touches);
}

const UmsimTouch *umsim_cta_touches(UmsimContext *context, uint64_t launch, uint64_t first_cta,
                                    uint64_t cta_count)
{
    const KnownLaunch *known = find_launch(context, launch, __func__);
    if (!known || first_cta >= known->public.ctas)
        return NULL;
    Touches **part = &context->driver->program_facts->parts[context->index];
    touches_free(*part);
    *part = collect(context->driver, known, first_cta, cta_count);
    return touches_first(*part);
}

static const UmsimRange *first_range_ending_after(const UmsimTouch *touch, uint64_t address)
{
    size_t low = 0;
    for (size_t high = touch->range_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (touch->ranges[middle].address + touch->ranges[middle].bytes <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return touch->ranges + low;
}

UmsimBlock *umsim_touched_block(UmsimContext *context, const UmsimTouch *touch,
                                const UmsimBlock *previous)
{
    uint64_t from = previous ? previous->address + UMSIM_BLOCK_BYTES : 0;
    const UmsimRange *range = first_range_ending_after(touch, from);
    return range < touch->ranges + touch->range_count
               ? address_space_block(context->driver, MAX(from, range->address))
               : NULL;
}

UmsimPages umsim_touched_pages(const UmsimContext *context, const UmsimTouch *touch,
                               const UmsimBlock *block, bool only_written)
{
    UmsimPages pages = {0};
    for (const UmsimRange *range = first_range_ending_after(touch, block->address);
         range < touch->ranges + touch->range_count &&
         range->address < block->address + UMSIM_BLOCK_BYTES;
         range++)
        if (range->written_bytes || !only_written)
            pages = umsim_pages_or(
                pages, umsim_pages_within(context, block, range->address, range->bytes));
    return pages;
}

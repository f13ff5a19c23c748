#include "traces/survey.h"

#include "sim/engine/address_map.h"

enum { PAGE_SHIFT = 12, BLOCK_SHIFT = 21, PAGES_PER_BLOCK = 512, NULL_PAGE_BYTES = 65536 };

/* An allocation's use of one block. CTAs are numbered from 1 through the whole trace. */
typedef struct {
    uint64_t *touched_by_any; /* the block's page bits, over all allocations */
    uint64_t shared[PAGES_PER_BLOCK / 64];
    uint32_t last_cta[PAGES_PER_BLOCK];
} BlockUse;

typedef struct {
    AddressRange range; /* first, to be its own key */
    const TraceItem *item;
    AddressMap blocks;
    uint64_t accesses[OP_ATOMIC + 1], pages, shared_pages;
} AllocationUse;

typedef struct {
    GTree *live;
    GPtrArray *allocations;
    AllocationUse unallocated;
    AllocationUse *recent[4];
    AddressMap blocks;
    uint64_t accesses, pages, sector_bytes, null_accesses, first_stray;
    uint64_t cta;
    uint32_t cta_number, first_cta_of_kernel;
} Survey;

static AllocationUse *owner_of(Survey *survey, uint64_t address)
{
    for (size_t i = 0; i < G_N_ELEMENTS(survey->recent); i++)
        if (survey->recent[i] &&
            address - survey->recent[i]->range.address < survey->recent[i]->range.bytes)
            return survey->recent[i];
    /* Captures round addresses down to a sector, which may start before its allocation. */
    AllocationUse *owner = g_tree_lookup(survey->live, &(AddressRange){address, 1});
    if (!owner)
        owner = g_tree_lookup(survey->live,
                              &(AddressRange){address, SECTOR_BYTES - address % SECTOR_BYTES});
    survey->recent[survey->accesses % G_N_ELEMENTS(survey->recent)] = owner;
    return owner ? owner : &survey->unallocated;
}

static BlockUse *use_of(Survey *survey, AllocationUse *owner, uint64_t number)
{
    if (!owner->blocks.slots)
        address_map_init(&owner->blocks);
    BlockUse *use = address_map_find(&owner->blocks, number);
    if (use)
        return use;
    address_map_insert(&owner->blocks, number, use = g_new0(BlockUse, 1));
    use->touched_by_any = address_map_find(&survey->blocks, number);
    if (!use->touched_by_any)
        address_map_insert(&survey->blocks, number,
                           use->touched_by_any = g_new0(uint64_t, PAGES_PER_BLOCK / 64));
    return use;
}

static bool set_bit(uint64_t *bits, uint64_t index)
{
    bool was_clear = !(bits[index / 64] >> index % 64 & 1);
    bits[index / 64] |= UINT64_C(1) << index % 64;
    return was_clear;
}

static void survey_piece(Survey *survey, AllocationUse *owner, uint64_t address, uint64_t bytes)
{
    uint64_t last = address + bytes - 1;
    survey->sector_bytes += (last / SECTOR_BYTES - address / SECTOR_BYTES + 1) * SECTOR_BYTES;
    for (uint64_t page = address >> PAGE_SHIFT; page <= last >> PAGE_SHIFT; page++) {
        BlockUse *use = use_of(survey, owner, page / PAGES_PER_BLOCK);
        uint64_t index = page % PAGES_PER_BLOCK;
        uint32_t last_cta = use->last_cta[index];
        if (last_cta == survey->cta_number)
            continue;
        use->last_cta[index] = survey->cta_number;
        owner->pages += !last_cta;
        survey->pages += set_bit(use->touched_by_any, index);
        if (last_cta >= survey->first_cta_of_kernel)
            owner->shared_pages += set_bit(use->shared, index);
    }
}

static void survey_access(Survey *survey, const TraceOp *op)
{
    TraceRun storage;
    uint32_t run_count = 0;
    const TraceRun *runs = op_runs(op, &storage, &run_count);
    bool is_null = false;
    owner_of(survey, runs->start)->accesses[op->kind]++;
    for (const TraceRun *run = runs; run < runs + run_count; run++)
        for (uint32_t piece = 0; piece < run->count; piece++) {
            uint64_t address = run_piece_start(run, piece);
            AllocationUse *owner = owner_of(survey, address);
            if (owner == &survey->unallocated && !owner->pages)
                survey->first_stray = address;
            is_null |= owner == &survey->unallocated && address < NULL_PAGE_BYTES;
            survey_piece(survey, owner, address, run->bytes);
        }
    survey->null_accesses += is_null;
    survey->accesses++;
}

static void survey_ops(void *user, uint64_t cta, uint32_t warp G_GNUC_UNUSED, OpSpan ops)
{
    Survey *survey = user;
    survey->cta_number += cta != survey->cta;
    survey->cta = cta;
    for (; ops.next != ops.end; ops.next++)
        if (op_is_access(ops.next))
            survey_access(survey, ops.next);
}

static bool survey_kernel(Survey *survey, const TraceItem *item, json_t *launches, GError **error)
{
    const Launch *launch = &item->launch;
    uint64_t accesses_before = survey->accesses;
    survey->cta = NO_CTA;
    survey->first_cta_of_kernel = survey->cta_number + 1;
    if (!body_visit(launch->body, survey_ops, survey, error))
        return false;
    json_array_append_new(
        launches, json_pack("{s:s, s:[I,I,I], s:[I,I,I], s:I, s:I, s:I}", "name", item->name,
                            "grid", (json_int_t)launch->grid[0], (json_int_t)launch->grid[1],
                            (json_int_t)launch->grid[2], "block", (json_int_t)launch->block[0],
                            (json_int_t)launch->block[1], (json_int_t)launch->block[2], "ctas",
                            (json_int_t)launch->body->counts.ctas, "accesses",
                            (json_int_t)(survey->accesses - accesses_before), "native_ns",
                            (json_int_t)launch->native_ns));
    return true;
}

static void track_allocation(Survey *survey, const TraceItem *item)
{
    if (item->kind == ITEM_ALLOC) {
        AllocationUse *use = g_new0(AllocationUse, 1);
        *use = (AllocationUse){.range = item->range, .item = item};
        g_ptr_array_add(survey->allocations, use);
        g_tree_insert(survey->live, use, use);
    } else if (item->kind == ITEM_FREE) {
        g_tree_remove(survey->live, &(AddressRange){item->range.address, 1});
        for (size_t i = 0; i < G_N_ELEMENTS(survey->recent); i++)
            survey->recent[i] = NULL;
    }
}

static uint64_t accesses_of(const AllocationUse *use)
{
    return use->accesses[OP_READ] + use->accesses[OP_WRITE] + use->accesses[OP_ATOMIC];
}

static double share(uint64_t part, uint64_t whole)
{
    return whole ? (double)part / (double)whole : 0;
}

static json_t *allocation_json(const AllocationUse *use)
{
    g_autofree char *address = g_strdup_printf("0x%" PRIx64, use->range.address);
    uint64_t accesses = accesses_of(use);
    return json_pack("{s:s, s:s, s:s, s:I, s:I, s:f, s:f, s:f, s:I, s:I}", "name",
                     use->item->name ? use->item->name : address, "address", address, "kind",
                     memory_kind_names[use->item->memory], "bytes", (json_int_t)use->range.bytes,
                     "accesses", (json_int_t)accesses, "read_share",
                     share(use->accesses[OP_READ], accesses), "write_share",
                     share(use->accesses[OP_WRITE], accesses), "atomic_share",
                     share(use->accesses[OP_ATOMIC], accesses), "pages_4k", (json_int_t)use->pages,
                     "shared_pages_4k", (json_int_t)use->shared_pages);
}

static json_t *warnings_json(const Trace *trace, const Survey *survey)
{
    json_t *warnings = json_array();
    for (guint i = 0; i < trace->warnings->len; i++)
        json_array_append_new(warnings, json_string(trace->warnings->pdata[i]));
    if (survey->null_accesses)
        json_array_append_new(
            warnings,
            json_sprintf(
                "%" PRIu64
                " accesses are to null addresses (below 64 KiB), which suggests a faulty capture",
                survey->null_accesses));
    if (survey->unallocated.pages)
        json_array_append_new(warnings,
                              json_sprintf("kernels touch %" PRIu64
                                           " unallocated pages, first at 0x%" PRIx64,
                                           survey->unallocated.pages, survey->first_stray));
    if (!survey->accesses)
        json_array_append_new(warnings, json_string("no kernel accesses memory"));
    if (trace_meta(trace, "incomplete"))
        json_array_append_new(warnings, json_string("the trace is marked incomplete"));
    return warnings;
}

static json_t *survey_json(const Trace *trace, const Survey *survey, json_t *launches)
{
    json_t *allocations = json_array();
    uint64_t shared_pages = survey->unallocated.shared_pages, allocated_bytes = 0, ctas = 0;
    for (guint i = 0; i < survey->allocations->len; i++) {
        const AllocationUse *use = survey->allocations->pdata[i];
        json_array_append_new(allocations, allocation_json(use));
        shared_pages += use->shared_pages;
        allocated_bytes += use->range.bytes;
    }
    for (size_t i = 0; i < json_array_size(launches); i++)
        ctas += (uint64_t)json_integer_value(json_object_get(json_array_get(launches, i), "ctas"));
    g_autofree char *name = g_utf8_make_valid(trace->name, -1);
    return json_pack(
        "{s:s, s:s, s:o, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:o, s:O, s:o}", "name",
        name, "format", trace->format, "meta", trace_meta_json(trace), "kernels",
        (json_int_t)json_array_size(launches), "ctas", (json_int_t)ctas, "accesses",
        (json_int_t)survey->accesses, "pages_4k", (json_int_t)survey->pages, "blocks_2m",
        (json_int_t)survey->blocks.count, "sector_bytes", (json_int_t)survey->sector_bytes,
        "shared_pages_4k", (json_int_t)MIN(shared_pages, survey->pages), "allocated_bytes",
        (json_int_t)allocated_bytes, "null_accesses", (json_int_t)survey->null_accesses,
        "unallocated_accesses", (json_int_t)accesses_of(&survey->unallocated), "allocations",
        allocations, "launches", launches, "warnings", warnings_json(trace, survey));
}

static void allocation_use_free(void *data)
{
    address_map_clear(&((AllocationUse *)data)->blocks, g_free);
    g_free(data);
}

json_t *trace_survey(const Trace *trace, GError **error)
{
    g_autoptr(GTree) live = g_tree_new(address_ranges_compare);
    g_autoptr(GPtrArray) allocations = g_ptr_array_new_with_free_func(allocation_use_free);
    g_autoptr(json_t) launches = json_array();
    Survey survey = {.live = live, .allocations = allocations};
    address_map_init(&survey.blocks);
    bool readable = true;
    for (size_t i = 0; readable && i < trace->items->len; i++) {
        const TraceItem *item = trace_at(trace, i);
        track_allocation(&survey, item);
        readable = item->kind != ITEM_KERNEL || survey_kernel(&survey, item, launches, error);
    }
    json_t *result = readable ? survey_json(trace, &survey, launches) : NULL;
    address_map_clear(&survey.unallocated.blocks, g_free);
    address_map_clear(&survey.blocks, g_free);
    return result;
}

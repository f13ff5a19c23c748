#include "traces/import/importer.h"

#define REGROUPING_BATCH_BYTES (96 * MIB)
#define WINDOW_BYTES (16 * MIB)
#define LOWEST_GLOBAL_ADDRESS (4 * GIB)

enum { NULL_PAGE_BYTES = 4096, SHARED_BANKS = 32, BANK_BYTES = 4 };

static const char *const skip_keys[SKIP_REASONS] = {
    [SKIP_EMPTY_MASK] = "skipped.empty_mask",
    [SKIP_NULL_ADDRESS] = "skipped.null_address",
    [SKIP_LOCAL] = "skipped.local",
    [SKIP_CONSTANT] = "skipped.constant",
    [SKIP_TEXTURE] = "skipped.texture",
    [SKIP_PREFETCH] = "skipped.prefetch",
    [SKIP_SHARED_HALF] = "skipped.ldgsts_shared_half",
    [SKIP_SPIN_MARKER] = "skipped.spin_marker",
    [SKIP_UNKNOWN_OPCODE] = "skipped.unknown_opcode",
    [SKIP_LIST_COMMAND] = "skipped.list_command",
    [SKIP_LAUNCH_WITHOUT_RECORDS] = "skipped.launch_without_records",
    [SKIP_UNRELATED_LINE] = "skipped.unrelated_line",
};

Importer *importer_new(const char *name, const char *format, GError **error)
{
    TraceBuilder *builder = builder_new(name, format, error);
    if (!builder)
        return NULL;
    Importer *importer = g_new0(Importer, 1);
    importer->builder = builder;
    importer->last_wanted = importer->most_launches = UINT64_MAX;
    importer->regrouper = regrouper_new(REGROUPING_BATCH_BYTES);
    instruction_table_init(&importer->instructions);
    importer->allocations = allocation_finder_new();
    importer->streams = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    importer->contexts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    trace_set_meta(builder_trace(builder), "imported_from", format);
    return importer;
}

void importer_free(Importer *importer)
{
    g_hash_table_unref(importer->contexts);
    g_hash_table_unref(importer->streams);
    allocation_finder_free(importer->allocations);
    instruction_table_clear(&importer->instructions);
    regrouper_free(importer->regrouper);
    builder_free(importer->builder);
    g_free(importer);
}

void importer_forget(Importer *importer)
{
    regrouper_free(importer->regrouper);
    importer->regrouper = regrouper_new(REGROUPING_BATCH_BYTES);
    instruction_table_clear(&importer->instructions);
    instruction_table_init(&importer->instructions);
}

guint number_of_handle(GHashTable *numbers, uint64_t handle)
{
    if (!g_hash_table_contains(numbers, &handle))
        g_hash_table_insert(numbers, g_memdup2(&handle, sizeof handle),
                            GUINT_TO_POINTER(g_hash_table_size(numbers)));
    return GPOINTER_TO_UINT(g_hash_table_lookup(numbers, &handle));
}

static bool is_in_window(uint64_t address, uint64_t base)
{
    return base && address - base < WINDOW_BYTES;
}

/* The class of the space that a generic access or half of a copy turns out to address. */
static InstructionClass class_by_address(const ImportedKernel *kernel, uint64_t address)
{
    if (is_in_window(address, kernel->local_base))
        return CLASS_LOCAL;
    return is_in_window(address, kernel->shared_base) || address < LOWEST_GLOBAL_ADDRESS
               ? CLASS_SHARED
               : CLASS_GLOBAL;
}

/* A bank serves one word a turn, to every lane that wants it. Lanes are aligned to their width, so
 * those that share their first bank share all the others. */
static uint32_t shared_transactions(const Execution *execution)
{
    uint64_t words[SHARED_BANKS][WARP_LANES];
    uint32_t turns[SHARED_BANKS] = {0}, most = 0;
    uint32_t lanes = MIN(execution->address_count, execution->instruction->addressing_lanes);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        uint64_t word = execution->addresses[lane] / BANK_BYTES, bank = word % SHARED_BANKS;
        uint32_t turn = 0;
        while (turn < turns[bank] && words[bank][turn] != word)
            turn++;
        words[bank][turn] = word;
        turns[bank] = MAX(turns[bank], turn + 1);
        most = MAX(most, turns[bank]);
    }
    return most;
}

/* Drops null lanes, which some tracer builds wrote by mistake. */
static bool keep_real_addresses(Execution *execution, GError **error)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < execution->address_count; i++) {
        uint64_t address = execution->addresses[i];
        if (address >= ADDRESS_LIMIT - MOST_BYTES_PER_ACCESS)
            return fail_input(error, "address 0x%" PRIx64 " is beyond the limit of 2^57", address);
        execution->addresses[kept] = address;
        kept += address >= NULL_PAGE_BYTES;
    }
    execution->address_count = kept;
    return true;
}

static bool add_access(Importer *importer, Execution *execution, GString *records, GError **error)
{
    TraceRun runs[MOST_RUNS_PER_EVENT];
    uint32_t run_count =
        runs_from_lanes(execution->instruction->kind, execution->addresses,
                        execution->address_count, execution->bytes_per_address, runs);
    warp_event_put_access(records, execution->instruction, execution->pc, runs, run_count);
    return allocation_finder_add_access(importer->allocations, runs, run_count, error);
}

/* Accounts for an active instruction that makes no global access. */
static void count_other(Importer *importer, Launch *launch, const Execution *execution,
                        InstructionClass class)
{
    switch (class) {
    case CLASS_SHARED:
        launch->shared_accesses++;
        launch->shared_transactions += shared_transactions(execution);
        break;
    case CLASS_GLOBAL:
    case CLASS_GENERIC:
    case CLASS_ASYNC_COPY:
    case CLASS_BULK_COPY:
        importer->skipped[SKIP_NULL_ADDRESS]++;
        break;
    case CLASS_LOCAL:
        importer->skipped[SKIP_LOCAL]++;
        break;
    case CLASS_CONSTANT:
        importer->skipped[SKIP_CONSTANT]++;
        break;
    case CLASS_TEXTURE:
        importer->skipped[SKIP_TEXTURE]++;
        break;
    case CLASS_PREFETCH:
        importer->skipped[SKIP_PREFETCH]++;
        break;
    default:
        importer->skipped[SKIP_UNKNOWN_OPCODE] +=
            class == CLASS_COMPUTE && execution->instruction->has_addresses;
    }
}

static bool may_be_global(InstructionClass class)
{
    return class >= CLASS_GLOBAL && class <= CLASS_BULK_COPY;
}

bool importer_add(Importer *importer, ImportedKernel *kernel, Execution *execution, GError **error)
{
    const Instruction *instruction = execution->instruction;
    InstructionClass class = instruction->class;
    GString *records = regrouper_record(importer->regrouper, &execution->warp, error);
    if (!records)
        return false;
    if (execution->address_count && (class == CLASS_GENERIC || class == CLASS_ASYNC_COPY)) {
        class = class_by_address(kernel, execution->addresses[0]);
        importer->guessed_generic_accesses +=
            instruction->class == CLASS_GENERIC && class == CLASS_GLOBAL && !kernel->shared_base;
    }
    if (class == CLASS_MARKER ||
        (instruction->class == CLASS_ASYNC_COPY && !may_be_global(class))) {
        importer->skipped[class == CLASS_MARKER ? SKIP_SPIN_MARKER : SKIP_SHARED_HALF]++;
        return true;
    }
    kernel->item.launch.instructions += !kernel->is_memory_log;
    if (may_be_global(class) && !keep_real_addresses(execution, error))
        return false;
    if (may_be_global(class) && execution->address_count)
        return add_access(importer, execution, records, error);
    if (execution->is_active)
        count_other(importer, &kernel->item.launch, execution, class);
    else
        importer->skipped[SKIP_EMPTY_MASK] += may_be_global(class);
    if (!kernel->is_memory_log)
        warp_event_put(records, instruction, execution->is_active ? EVENT_RAN : EVENT_IDLE);
    return true;
}

bool importer_put_copy(Importer *importer, AddressRange range, GError **error)
{
    TraceItem item = trace_item(ITEM_HOST);
    item.host = (HostAccess){.ranges = &range, .range_count = 1, .threads = 1, .writes = true};
    if (!builder_add_item(importer->builder, &item, error))
        return false;
    allocation_finder_add_copy(importer->allocations, range);
    importer->has_copies = true;
    return true;
}

static bool put_launch(Importer *importer, const ImportedKernel *kernel, GError **error)
{
    TraceItem item = kernel->item, sync = trace_item(ITEM_SYNC);
    item.gpu = (int)(number_of_handle(importer->contexts, kernel->context) % TRACE_MOST_GPUS);
    item.has_stream = item.stream != 0;
    item.stream = item.has_stream ? number_of_handle(importer->streams, item.stream) + 1 : 0;
    /* CUDA's default stream is ordered with the others; ours is not. */
    bool must_sync = importer->has_kernels && item.has_stream != importer->last_was_in_stream;
    importer->has_kernels = true;
    importer->last_was_in_stream = item.has_stream;
    return (!must_sync || builder_add_item(importer->builder, &sync, error)) &&
           builder_add_item(importer->builder, &item, error);
}

static bool put_warp(Importer *importer, WarpKey key, GError **error)
{
    WarpState warp = {0};
    for (const Segment *segment; (segment = regrouper_current(importer->regrouper)) &&
                                 !memcmp(&segment->key, &key, sizeof key);)
        if (!warp_events_to_ops(&warp, segment->records, &importer->instructions, importer->builder,
                                error) ||
            !regrouper_advance(importer->regrouper, error))
            return false;
    return warp_events_finish(&warp, importer->builder, error);
}

bool importer_put_kernel(Importer *importer, const ImportedKernel *kernel, uint64_t key,
                         GError **error)
{
    if (!put_launch(importer, kernel, error))
        return false;
    uint64_t last_cta = NO_CTA, rank = 0;
    for (const Segment *segment;
         (segment = regrouper_current(importer->regrouper)) && segment->key.kernel == key; rank++) {
        uint64_t cta = cta_key_index(segment->key.cta, kernel->item.launch.grid);
        if (cta != last_cta && !builder_begin_cta(importer->builder, cta, error))
            return false;
        rank = cta == last_cta ? rank : 0;
        last_cta = cta;
        if (!builder_begin_warp(importer->builder, kernel->is_memory_log ? rank : segment->key.warp,
                                error) ||
            !put_warp(importer, segment->key, error))
            return false;
    }
    importer->launches++;
    return true;
}

/* With one context, kernels name no GPU, so that the simulator may spread them. */
static void settle_gpus(const Importer *importer, Trace *trace)
{
    guint contexts = g_hash_table_size(importer->contexts);
    if (contexts > 1)
        trace_warn(trace, "%s: the format names no GPUs; each of its %u CUDA contexts is given one",
                   trace->name, contexts);
    for (size_t i = 0; contexts == 1 && i < trace->items->len; i++)
        trace_at(trace, i)->gpu = NO_GPU;
}

static void report_doubts(const Importer *importer, Trace *trace)
{
    for (int reason = 0; reason < SKIP_REASONS; reason++) {
        g_autofree char *count = g_strdup_printf("%" PRIu64, importer->skipped[reason]);
        if (importer->skipped[reason])
            trace_set_meta(trace, skip_keys[reason], count);
    }
    if (importer->skipped[SKIP_NULL_ADDRESS])
        trace_warn(trace,
                   "%s: skipped %" PRIu64 " global accesses with null or no addresses, "
                   "which points to a faulty tracer",
                   trace->name, importer->skipped[SKIP_NULL_ADDRESS]);
    if (importer->guessed_generic_accesses)
        trace_warn(trace,
                   "%s: took %" PRIu64 " generic accesses (LD, ST, ATOM) for global ones; "
                   "some may be to shared or local memory",
                   trace->name, importer->guessed_generic_accesses);
    if (!importer->has_copies)
        trace_warn(trace, "%s: no copies are recorded, so no data starts in host memory",
                   trace->name);
}

Trace *importer_finish(Importer *importer, GError **error)
{
    Trace *trace = builder_finish(importer->builder, error);
    if (!trace)
        return NULL;
    settle_gpus(importer, trace);
    size_t inferred = allocation_finder_finish(importer->allocations, trace);
    if (inferred) {
        trace_set_meta(trace, "allocations", "inferred");
        trace_warn(trace, "%s: allocations are not recorded; inferred %zu from copies and accesses",
                   trace->name, inferred);
    }
    report_doubts(importer, trace);
    return trace;
}

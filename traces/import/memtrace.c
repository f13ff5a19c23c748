#include "traces/import/memtrace.h"

#include "sim/engine/address_map.h"
#include "traces/import/scan.h"

#define LINE_TAG "MEMTRACE: CTX "
#define GRID_TAG " - grid size "

enum { CONTEXT_BITS = 16, INSTRUCTION_BYTES = 16 };

#define LAUNCH_ID_LIMIT (UINT64_C(1) << (64 - CONTEXT_BITS))

typedef struct {
    uint64_t key;
    ImportedKernel kernel;
} LoggedKernel;

/* Kernels are keyed by id, then context. LAUNCH lines may be missing, late or numbered from one
 * higher, so they are matched with the records only at the end. */
typedef struct {
    Importer *importer;
    GHashTable *contexts;
    AddressMap recorded, launched; /* LoggedKernel */
    GStringChunk *names;
    uint64_t first_launch, last_launch; /* keys */
    LoggedKernel *latest;
    Execution execution;
} LogParser;

bool memtrace_is_log(const char *head)
{
    return strstr(head, LINE_TAG) || strstr(head, "NVBit (NVidia Binary Instrumentation Tool") ||
           (strstr(head, "Kernel ") && strstr(head, GRID_TAG));
}

static LoggedKernel *kernel_of(LogParser *parser, AddressMap *kernels, uint64_t context,
                               uint64_t id, GError **error)
{
    if (kernels == &parser->recorded && parser->latest &&
        parser->latest->key >> CONTEXT_BITS == id && parser->latest->kernel.context == context)
        return parser->latest;
    guint number = number_of_handle(parser->contexts, context);
    if (id >= LAUNCH_ID_LIMIT || number >> CONTEXT_BITS || kernels->count >= TRACE_MOST_ITEMS) {
        fail_input(error, "past the limit of 2^16 contexts, 2^24 launches or launch id 2^48");
        return NULL;
    }
    uint64_t key = id << CONTEXT_BITS | number;
    LoggedKernel *logged = address_map_find(kernels, key);
    if (!logged) {
        logged = g_new(LoggedKernel, 1);
        *logged = (LoggedKernel){
            key, {.item = trace_item(ITEM_KERNEL), .context = context, .is_memory_log = true}};
        address_map_insert(kernels, key, logged);
    }
    return logged;
}

static const char *after(const char *line, const char *tag)
{
    const char *found = g_strrstr(line, tag);
    return found ? found + strlen(tag) : "";
}

/* `name` runs up to the first field; version 1.4 gives no id. */
static bool read_launch(LogParser *parser, uint64_t context, const char *name, GError **error)
{
    TraceItem item = trace_item(ITEM_KERNEL);
    uint64_t id = parser->launched.count;
    const char *id_text = after(name, " - grid launch id "), *grid = after(name, GRID_TAG);
    const char *block = after(name, " - block size "), *registers = after(name, " - nregs ");
    const char *shared = after(name, " - shmem "), *stream = after(name, " - cuda stream id ");
    const char *name_end = g_strrstr(name, *id_text ? " - grid launch id " : GRID_TAG);
    if ((*id_text && !scan_decimal(&id_text, &id)) || !scan_triple(&grid, item.launch.grid) ||
        !scan_triple(&block, item.launch.block))
        return fail_input(error, "expected a launch's name, id, grid size and block size");
    scan_decimal(&registers, &item.launch.registers);
    scan_decimal(&shared, &item.launch.shared_bytes);
    scan_signed_decimal(&stream, &item.stream);
    item.name = g_string_chunk_insert_len(parser->names, name, name_end - name);
    LoggedKernel *logged = kernel_of(parser, &parser->launched, context, id, error);
    if (!logged || !trace_item_check(&item, error))
        return false;
    if (logged->kernel.item.name)
        return fail_input(error, "launch %" PRIu64 " appears twice; is this the log of two runs?",
                          id);
    logged->kernel.item = item;
    parser->first_launch = MIN(parser->first_launch, logged->key);
    parser->last_launch = MAX(parser->last_launch, logged->key);
    return true;
}

/* Moves past fields that a modified tool added, up to one that starts with `wanted`. */
static bool scan_field(const char **cursor, const char *wanted)
{
    for (const char *field = *cursor; field; field = strstr(field + 1, "- ")) {
        const char *content = field;
        if (scan_literal(&content, "-") && scan_literal(&content, wanted)) {
            *cursor = content;
            return true;
        }
        if (!*field)
            break;
    }
    return false;
}

/* Bare addresses, or from one modified tool, ThreadN,DATA,ADDRESS. Inactive lanes print zero. */
static bool read_lanes(Execution *execution, const char *fields, GError **error)
{
    const char *cursor = fields;
    bool is_stock = scan_literal(&cursor, "-") && *cursor == '0';
    if (!is_stock) {
        cursor = fields;
        if (scan_field(&cursor, "pc"))
            scan_decimal(&cursor, &execution->pc);
        cursor = strstr(fields, "Thread0,");
        if (!cursor && !(cursor = strstr(fields, "- 0x")))
            return fail_input(error, "the record has no list of addresses that umsim recognises");
        scan_literal(&cursor, "-");
    }
    execution->address_count = 0;
    for (int lane = 0; lane < WARP_LANES; lane++) {
        const char *comma = *cursor == 'T' ? memrchr(cursor, ',', token_length(cursor)) : NULL;
        cursor = comma ? comma + 1 : cursor;
        /* The tool prints all 16 digits, so fewer mean that the line was cut. */
        const char *start = cursor;
        uint64_t address = 0;
        if (!scan_hex(&cursor, &address) || (!*cursor && cursor - start < 18))
            return fail_expecting(error, "one of 32 lanes' addresses", start);
        execution->addresses[execution->address_count] = address;
        execution->address_count += address != 0;
    }
    return !*cursor || fail_expecting(error, "the end of the record", cursor);
}

/* `cursor` is at the CTA's coordinates. */
static bool read_record(LogParser *parser, uint64_t context, uint64_t id, const char *cursor,
                        GError **error)
{
    Execution *execution = &parser->execution;
    uint32_t cta[3];
    if (!scan_triple(&cursor, cta) || !scan_field(&cursor, "warp") ||
        !scan_decimal(&cursor, &execution->warp.warp) || !scan_literal(&cursor, "-") ||
        !g_ascii_isupper(*cursor))
        return fail_expecting(error, "'CTA X,Y,Z - warp W - OPCODE'", cursor);
    Instruction spelt = {.text = cursor, .text_length = token_length(cursor)};
    const Instruction *instruction =
        g_hash_table_lookup(parser->importer->instructions.by_text, &spelt);
    if (!instruction) {
        Instruction parsed = instruction_from_opcode(cursor);
        parsed.text = spelt.text;
        parsed.text_length = spelt.text_length;
        parsed.has_addresses = true;
        instruction = instruction_table_intern(&parser->importer->instructions, &parsed, error);
    }
    LoggedKernel *logged = kernel_of(parser, &parser->recorded, context, id, error);
    if (!instruction || !logged || !cta_key(cta, &execution->warp.cta, error))
        return false;
    parser->latest = logged;
    execution->warp.kernel = logged->key;
    execution->instruction = instruction;
    execution->pc = (uint64_t)(instruction->id + 1) * INSTRUCTION_BYTES;
    execution->bytes_per_address = instruction->bytes_per_lane;
    if (!read_lanes(execution, skip_blanks(cursor + spelt.text_length), error))
        return false;
    /* Zero is also a real offset in shared or local memory. */
    if (!execution->address_count && instruction->class >= CLASS_SHARED)
        execution->address_count = 1;
    execution->is_active = execution->address_count;
    uint32_t *grid = logged->kernel.item.launch.grid;
    for (int i = 0; i < 3; i++)
        grid[i] = MAX(grid[i], cta[i] + 1);
    return importer_add(parser->importer, &logged->kernel, execution, error);
}

static bool read_line(LogParser *parser, const char *line, GError **error)
{
    /* The program's output need not end its line. */
    const char *cursor = strstr(line, LINE_TAG);
    uint64_t context = 0, id = 0;
    if (cursor && scan_literal(&cursor, LINE_TAG) && *cursor != ',') {
        if (!scan_hex(&cursor, &context))
            return fail_expecting(error, "a context", cursor);
        if (scan_literal(&cursor, "- LAUNCH"))
            return scan_field(&cursor, "Kernel name") ? read_launch(parser, context, cursor, error)
                                                      : fail_expecting(error, "a launch", cursor);
        if (scan_field(&cursor, "grid_launch_id") && scan_decimal(&cursor, &id) &&
            scan_field(&cursor, "CTA"))
            return read_record(parser, context, id, cursor, error);
        if (*cursor != ',') /* as the tool's verbose messages go on */
            return fail_expecting(error, "'grid_launch_id N - CTA X,Y,Z'", cursor);
    }
    cursor = skip_blanks(line);
    if (strstr(line, GRID_TAG) && scan_literal(&cursor, "Kernel "))
        return read_launch(parser, 0, cursor, error);
    if (strstr(line, " - warp ") && scan_literal(&cursor, "CTA "))
        return read_record(parser, 0, MAX(parser->launched.count, 1) - 1, cursor, error);
    parser->importer->skipped[SKIP_UNRELATED_LINE] += *cursor != '\0';
    return true;
}

/* Versions 1.5.3 to 1.5.5 number LAUNCH lines from 1 and records from 0. A launch is printed before
 * its records, so there the last launch's id has none. */
static uint64_t launch_key_offset(const LogParser *parser)
{
    const uint64_t one = UINT64_C(1) << CONTEXT_BITS;
    uint64_t first_id = parser->first_launch >> CONTEXT_BITS;
    if (!first_id || address_map_find(&parser->recorded, parser->last_launch))
        return 0;
    return first_id == 1 || address_map_find(&parser->recorded, parser->first_launch - one) ? one
                                                                                            : 0;
}

/* Gives each kernel the smallest block that holds the warps seen in any of its CTAs. */
static bool measure_blocks(LogParser *parser, GError **error)
{
    Regrouper *regrouper = parser->importer->regrouper;
    WarpKey last = {UINT64_MAX, 0, 0};
    uint32_t warps = 0;
    if (!regrouper_rewind(regrouper, error))
        return false;
    for (const Segment *segment; (segment = regrouper_current(regrouper));) {
        bool same_cta = segment->key.kernel == last.kernel && segment->key.cta == last.cta;
        warps = same_cta ? warps + (segment->key.warp != last.warp) : 1;
        last = segment->key;
        LoggedKernel *logged = address_map_find(&parser->recorded, last.kernel);
        g_assert(logged); /* every record made its kernel */
        uint32_t *block = logged->kernel.item.launch.block;
        block[0] = MAX(block[0], MIN(warps, MOST_WARPS_PER_CTA + 1) * WARP_LANES);
        block[1] = block[2] = 1;
        if (!regrouper_advance(regrouper, error))
            return false;
    }
    return regrouper_rewind(regrouper, error);
}

/* Takes the launch's description, unless the records contradict it. */
static bool adopt_launch(TraceItem *item, const LoggedKernel *launched)
{
    if (!launched)
        return false;
    const Launch seen = item->launch, *stated = &launched->kernel.item.launch;
    bool agrees = launch_warps_per_cta(&seen) <= launch_warps_per_cta(stated);
    for (int i = 0; i < 3; i++)
        agrees &= seen.grid[i] <= stated->grid[i];
    *item = launched->kernel.item;
    item->launch.shared_accesses = seen.shared_accesses;
    item->launch.shared_transactions = seen.shared_transactions;
    if (!agrees) {
        memcpy(item->launch.grid, seen.grid, sizeof seen.grid);
        memcpy(item->launch.block, seen.block, sizeof seen.block);
    }
    return agrees;
}

static bool put_kernels(LogParser *parser, GError **error)
{
    Importer *importer = parser->importer;
    uint64_t offset = launch_key_offset(parser), guessed = 0, unmatched = parser->launched.count;
    if (!parser->recorded.count)
        return fail_input(error,
                          "this is the output of an NVBit tool, but has no mem_trace record");
    if (!measure_blocks(parser, error))
        return false;
    for (const Segment *segment; (segment = regrouper_current(importer->regrouper));) {
        LoggedKernel *logged = address_map_find(&parser->recorded, segment->key.kernel);
        g_assert(logged);
        const LoggedKernel *launched = address_map_find(&parser->launched, logged->key + offset);
        g_autofree char *name = g_strdup_printf("launch-%" PRIu64, logged->key >> CONTEXT_BITS);
        logged->kernel.item.name = name;
        guessed += !adopt_launch(&logged->kernel.item, launched);
        unmatched -= launched != NULL;
        if (!importer_put_kernel(importer, &logged->kernel, logged->key, error))
            return false;
    }
    importer->skipped[SKIP_LAUNCH_WITHOUT_RECORDS] = unmatched;
    Trace *trace = builder_trace(importer->builder);
    if (guessed)
        trace_warn(trace,
                   "%s: %" PRIu64 " kernels have no LAUNCH line that fits their records; "
                   "inferred their grid and block sizes",
                   trace->name, guessed);
    return true;
}

static bool read_log(LogParser *parser, LineReader *lines, GError **error)
{
    GError *read_error = NULL;
    for (const char *line; (line = line_reader_next(lines, &read_error));)
        if (!read_line(parser, line, error))
            return fail_at_line(error, lines);
    if (read_error) {
        g_propagate_error(error, read_error);
        return false;
    }
    return put_kernels(parser, error) || fail_at(error, line_reader_name(lines), 0);
}

bool memtrace_read(Importer *importer, LineReader *lines, GError **error)
{
    g_autoptr(GHashTable) contexts =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GStringChunk) names = g_string_chunk_new(4096);
    LogParser parser = {
        .importer = importer, .contexts = contexts, .names = names, .first_launch = UINT64_MAX};
    address_map_init(&parser.recorded);
    address_map_init(&parser.launched);
    bool read = read_log(&parser, lines, error);
    address_map_clear(&parser.launched, g_free);
    address_map_clear(&parser.recorded, g_free);
    return read;
}

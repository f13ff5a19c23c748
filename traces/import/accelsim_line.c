/* One instruction of an Accel-Sim kernel file:
 *     [CTA and warp] [other columns] pc mask ndst dst... opcode nsrc src... width [mode addresses]
 * What follows the addresses differs between versions and forks, and is of no use here. */
#include "traces/import/accelsim.h"

#include "traces/import/scan.h"

enum { MASK_DIGITS = 8, LEAST_PC_DIGITS = 4, RAW_COLUMNS = 4, MOST_OPERANDS = 64 };
enum { LARGEST_BULK_COPY_BYTES = 1 << 24 };
enum { MODE_LIST, MODE_STRIDE, MODE_DELTA, MODE_BULK_LIST, MODE_BULK_DELTA };

static bool select_cta(AccelsimKernel *file, const uint32_t cta[3], GError **error)
{
    const uint32_t *grid = file->kernel.item.launch.grid;
    if (cta[0] >= grid[0] || cta[1] >= grid[1] || cta[2] >= grid[2])
        return fail_input(error, "thread block %u,%u,%u is outside the grid of %u,%u,%u", cta[0],
                          cta[1], cta[2], grid[0], grid[1], grid[2]);
    return cta_key(cta, &file->execution.warp.cta, error);
}

bool accelsim_begin_cta(AccelsimKernel *file, const uint32_t cta[3], GError **error)
{
    /* An empty record keeps a block that has no instructions. */
    file->execution.warp.warp = 0;
    return select_cta(file, cta, error) &&
           regrouper_record(file->importer->regrouper, &file->execution.warp, error);
}

bool accelsim_begin_warp(AccelsimKernel *file, uint64_t warp, GError **error)
{
    uint32_t warps = launch_warps_per_cta(&file->kernel.item.launch);
    file->execution.warp.warp = warp;
    return warp < warps ||
           fail_input(error, "warp %" PRIu64 " is outside the block, which has %u", warp, warps);
}

/* No header says how many columns precede the PC, but the mask is recognisable. */
static bool find_columns(AccelsimKernel *file, const char *cursor, GError **error)
{
    uint32_t least = file->is_grouped ? 0 : RAW_COLUMNS;
    for (uint32_t column = 0; *cursor; column++) {
        size_t pc_digits = token_length(cursor);
        if (!scan_token(&cursor))
            break;
        if (column >= least && pc_digits >= LEAST_PC_DIGITS &&
            token_length(cursor) == MASK_DIGITS &&
            strspn(cursor, "0123456789abcdefABCDEF") == MASK_DIGITS) {
            file->columns_before_pc = column;
            file->knows_columns = true;
            return true;
        }
    }
    return fail_input(error, "expected an instruction: %sa PC, then a mask of eight hex digits",
                      file->is_grouped ? "" : "a thread block and warp, ");
}

static bool read_prefix(AccelsimKernel *file, const char **cursor, GError **error)
{
    uint32_t column = 0;
    if (!file->is_grouped) {
        uint64_t raw[RAW_COLUMNS];
        for (; column < RAW_COLUMNS; column++)
            if (!scan_decimal(cursor, &raw[column]) || raw[column] > UINT32_MAX)
                return fail_expecting(error, "a thread block's x y z and a warp", *cursor);
        const uint32_t cta[3] = {(uint32_t)raw[0], (uint32_t)raw[1], (uint32_t)raw[2]};
        if (!select_cta(file, cta, error) || !accelsim_begin_warp(file, raw[3], error))
            return false;
    }
    for (; column < file->columns_before_pc; column++)
        scan_token(cursor);
    return true;
}

/* A count, then that many names. Only R registers can receive a global load. */
static bool read_registers(const char **cursor, uint64_t *numbers, uint64_t *count, GError **error)
{
    if (!scan_decimal(cursor, count) || *count > MOST_OPERANDS)
        return fail_expecting(error, "a count of registers", *cursor);
    for (uint64_t i = 0; i < *count; i++) {
        const char *digits = *cursor + 1;
        if (**cursor != 'R' || !scan_decimal(&digits, &numbers[i]))
            numbers[i] = ZERO_REGISTER;
        if (!g_ascii_isalpha(**cursor) || !scan_token(cursor))
            return fail_expecting(error, "a register", *cursor);
    }
    return true;
}

/* Reads from ndst to width, which are the same every time that the instruction runs. */
static const Instruction *parse_instruction(Importer *importer, const char *text, GError **error)
{
    uint64_t written[MOST_OPERANDS], read[MOST_OPERANDS], written_count = 0, read_count = 0;
    const char *cursor = text;
    if (!read_registers(&cursor, written, &written_count, error))
        return NULL;
    const char *opcode = cursor, *last = cursor;
    if (!g_ascii_isalpha(*opcode) || !scan_token(&cursor)) {
        fail_expecting(error, "an opcode", opcode);
        return NULL;
    }
    Instruction instruction = instruction_from_opcode(opcode);
    uint64_t width = 0;
    if (instruction.class != CLASS_MARKER) {
        if (!read_registers(&cursor, read, &read_count, error))
            return NULL;
        if (g_strstr_len(opcode, (gssize)token_length(opcode), "GMMA"))
            scan_token(&cursor);
        last = cursor;
        if (!scan_decimal(&cursor, &width)) {
            fail_expecting(error, "the access width", cursor);
            return NULL;
        }
    }
    /* The trace names only the first register of a wide value, or of a 64-bit address. */
    for (uint64_t i = 0; i < written_count; i++)
        register_set_add(&instruction.written, written[i],
                         width ? (instruction.bytes_per_lane + 3) / 4 : 1);
    instruction.used = instruction.written;
    for (uint64_t i = 0; i < read_count; i++)
        register_set_add(&instruction.used, read[i],
                         !i && instruction.class == CLASS_GLOBAL ? 2 : 1);
    instruction.has_addresses = width;
    instruction.text = text;
    instruction.text_length = (size_t)(last - text) + token_length(last);
    return instruction_table_intern(&importer->instructions, &instruction, error);
}

static bool read_instruction(AccelsimKernel *file, const char **cursor, GError **error)
{
    const Instruction **known = &file->remembered[file->execution.pc / 8 % REMEMBERED_PCS];
    if (!*known || strncmp(*cursor, (*known)->text, (*known)->text_length) != 0 ||
        (*cursor)[(*known)->text_length] > ' ')
        *known = parse_instruction(file->importer, *cursor, error);
    if (!*known)
        return false;
    file->execution.instruction = *known;
    *cursor = skip_blanks(*cursor + (*known)->text_length);
    return true;
}

/* A listed address has its 0x, which tells it from the numbers that may follow the list. */
static bool scan_address(const char **cursor, uint64_t *address)
{
    return (*cursor)[0] == '0' && ((*cursor)[1] | 0x20) == 'x' && scan_hex(cursor, address);
}

static bool next_address(const char **cursor, bool is_delta, uint64_t *address, GError **error)
{
    uint64_t delta = 0;
    if (!is_delta)
        return scan_address(cursor, address) ||
               fail_expecting(error, "an active lane's address", *cursor);
    if (!scan_signed_decimal(cursor, &delta))
        return fail_expecting(error, "the distance to an active lane's address", *cursor);
    *address += delta;
    return true;
}

static bool read_addresses(Execution *execution, const char *cursor, uint32_t lanes, GError **error)
{
    uint64_t mode = 0, address = 0, stride = 0;
    const char *mode_text = cursor;
    if (!scan_decimal(&cursor, &mode) || mode > MODE_DELTA)
        return fail_expecting(error, "an address mode (0, 1 or 2)", mode_text);
    if (!next_address(&cursor, false, &address, error))
        return false;
    if (mode == MODE_STRIDE && !scan_signed_decimal(&cursor, &stride))
        return fail_expecting(error, "a stride", cursor);
    execution->addresses[0] = address;
    for (uint32_t lane = 1; lane < lanes; lane++) {
        if (mode != MODE_STRIDE && !next_address(&cursor, mode == MODE_DELTA, &address, error))
            return false;
        execution->addresses[lane] = address + lane * stride;
    }
    execution->address_count = lanes;
    return true;
}

/* barrier multicast [CTA mask] bytes out-of-bounds-bytes mode addresses */
static bool read_bulk_copy(AccelsimKernel *file, const char *cursor, GError **error)
{
    uint64_t multicast = 0, bytes = 0, outside = 0, mode = 0, count = 0, address = 0;
    if (!scan_token(&cursor) || !scan_decimal(&cursor, &multicast) ||
        (multicast && !scan_token(&cursor)) || !scan_decimal(&cursor, &bytes) ||
        !scan_decimal(&cursor, &outside) || !scan_decimal(&cursor, &mode) ||
        (mode == MODE_BULK_DELTA && !scan_hex(&cursor, &address)) || !scan_decimal(&cursor, &count))
        return fail_expecting(error, "a bulk copy's barrier, flag, sizes, mode and count", cursor);
    if (mode != MODE_BULK_LIST && mode != MODE_BULK_DELTA)
        return fail_input(error, "a bulk copy's address mode is 3 or 4, not %" PRIu64, mode);
    if (bytes > LARGEST_BULK_COPY_BYTES)
        return fail_input(error, "a bulk copy is larger than the limit of 16 MiB");
    Execution *execution = &file->execution;
    execution->is_active = count;
    execution->bytes_per_address = (uint32_t)MAX((bytes - MIN(outside, bytes)) / MAX(count, 1), 1);
    for (uint64_t i = 0; i < count; i++) {
        if (execution->address_count == G_N_ELEMENTS(execution->addresses)) {
            if (!importer_add(file->importer, &file->kernel, execution, error))
                return false;
            file->kernel.item.launch.instructions--;
            execution->address_count = 0;
        }
        if ((i || mode == MODE_BULK_LIST) &&
            !next_address(&cursor, mode == MODE_BULK_DELTA, &address, error))
            return false;
        execution->addresses[execution->address_count++] = address;
    }
    return true;
}

bool accelsim_read_instruction(AccelsimKernel *file, const char *line, GError **error)
{
    Execution *execution = &file->execution;
    uint64_t mask = 0;
    if ((!file->knows_columns && !find_columns(file, line, error)) ||
        !read_prefix(file, &line, error))
        return false;
    if (!scan_hex(&line, &execution->pc) || execution->pc >= PC_LIMIT)
        return fail_expecting(error, "a PC", line);
    const char *mask_text = line;
    if (!scan_hex(&line, &mask) || line - mask_text < MASK_DIGITS || mask > UINT32_MAX)
        return fail_expecting(error, "a mask of eight hex digits", mask_text);
    if (!read_instruction(file, &line, error))
        return false;
    const Instruction *instruction = execution->instruction;
    execution->is_active = mask;
    execution->bytes_per_address = instruction->bytes_per_lane;
    execution->address_count = 0;
    if (mask && instruction->class == CLASS_BULK_COPY) {
        if (!read_bulk_copy(file, line, error))
            return false;
    } else if (mask && instruction->has_addresses && instruction->class >= CLASS_GLOBAL &&
               instruction->class <= CLASS_SHARED) {
        if (!read_addresses(execution, line, (uint32_t)__builtin_popcountll(mask), error))
            return false;
    }
    return importer_add(file->importer, &file->kernel, execution, error);
}
